/*
 * An EFA device in place of libibverbs and libefa, for libfabric's real efa provider. Each queue pair
 * is an abstract Unix socket, so the processes of one network namespace reach each other. As SRD may,
 * it delivers packets out of order. It aborts on memory that is not registered.
 *
 * EFA_STANDIN_SYSFS names the sysfs tree, and EFA_STANDIN_READS=1 gives it RDMA reads.
 * While the file EFA_STANDIN_SYSFS/blocked exists, nothing is answered, as behind a security group.
 */
#define _GNU_SOURCE
#include <infiniband/efadv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_reg_mr_iova
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define MUST(condition) ((condition) ? (void)0 : (fprintf(stderr, "EFA stand-in: not %s\n", #condition), abort()))

enum { MTU = 8928, DEPTH = 512, RECEIVE_DEPTH = 4096, MAX_QPS = 256, MAX_MRS = 1024, ROOM = 256 };
enum { BAD_DEST_QPN = 9, UNRESPONSIVE_REMOTE = 13, SELF_AH = 1 };

struct envelope { uint32_t source, qkey; };
struct done { uint64_t id; int opcode, status, vendor_error, length; uint32_t qp, source; };
struct work { uint64_t id, remote; uint32_t to, rkey; struct envelope envelope; int reads, parts, waited; struct iovec part[3]; char copy[64]; };

/* Newer headers add to the ends of the public structs. */
struct cq {
  union { struct ibv_cq_ex ex; char room[sizeof(struct ibv_cq_ex) + ROOM]; };
  union { struct efadv_cq dv; char dv_room[ROOM]; };
  struct done ring[2 * RECEIVE_DEPTH], now;
  unsigned head, tail;
};
struct qp {
  union { struct ibv_qp_ex ex; char room[sizeof(struct ibv_qp_ex) + ROOM]; };
  int socket, queued, building;
  uint32_t qkey;
  struct work sends[DEPTH];
  struct { uint64_t id; struct iovec part; } receives[RECEIVE_DEPTH];
  unsigned head, tail;
};
struct channel { struct ibv_comp_channel public; int pending; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ibv_device device = {.name = "efa_0", .dev_name = "uverbs0"};
static const union ibv_gid gid = {.raw = {0xfe, 0x80, [14] = 0xef, 0xa0}};
static struct qp *qps[MAX_QPS];
static struct ibv_mr *mrs[MAX_MRS];
static char blocked[4096];
static unsigned seed = 1;
static long overtaken;

long standin_overtaken(void) { return overtaken; }

static socklen_t name_of(struct sockaddr_un *name, uint32_t number) {
  *name = (struct sockaddr_un){.sun_family = AF_UNIX};
  return offsetof(struct sockaddr_un, sun_path) + 1 + sprintf(name->sun_path + 1, "hotverbs-efa/%u", number);
}

static struct iovec registered(const struct ibv_sge *part) {
  struct ibv_mr *mr = mrs[part->lkey % MAX_MRS];
  MUST(mr && part->addr >= (uintptr_t)mr->addr && part->addr + part->length <= (uintptr_t)mr->addr + mr->length);
  return (struct iovec){(void *)(uintptr_t)part->addr, part->length};
}

static void complete(struct ibv_cq *on, struct done done) {
  struct cq *cq = (struct cq *)on;
  MUST(cq->head - cq->tail < 2 * RECEIVE_DEPTH);
  cq->ring[cq->head++ % (2 * RECEIVE_DEPTH)] = done;
}

/* Returns whether the request has ended. */
static int carry_out(struct qp *qp, struct work *work) {
  struct done done = {.id = work->id, .qp = qp->ex.qp_base.qp_num, .opcode = work->reads ? IBV_WC_RDMA_READ : IBV_WC_SEND};
  struct sockaddr_un name;
  work->part[0] = (struct iovec){&work->envelope, sizeof work->envelope};
  work->part[1].iov_base = work->part[1].iov_base ?: work->copy;
  struct msghdr message = {.msg_name = &name, .msg_namelen = name_of(&name, work->to), .msg_iov = work->part, .msg_iovlen = 1 + work->parts};
  if (!access(blocked, F_OK)) {
    done.status = IBV_WC_RESP_TIMEOUT_ERR, done.vendor_error = UNRESPONSIVE_REMOTE;
  } else if (work->reads) {
    struct iovec remote = {(void *)(uintptr_t)work->remote, work->part[1].iov_len};
    MUST(process_vm_readv(work->rkey / MAX_MRS, work->part + 1, 1, &remote, 1, 0) >= 0);
  } else if (sendmsg(qp->socket, &message, 0) < 0) {
    work->part[1].iov_base = work->part[1].iov_base == work->copy ? NULL : work->part[1].iov_base;
    if (errno == EAGAIN) return 0;
    done.status = IBV_WC_REM_INV_RD_REQ_ERR, done.vendor_error = BAD_DEST_QPN;
  }
  complete(qp->ex.qp_base.send_cq, done);
  return 1;
}

static void signal_channel(struct ibv_cq *cq, int pending) {
  eventfd_t count;
  if (cq->channel && pending) eventfd_write(((struct channel *)cq->channel)->pending, 1);
  if (cq->channel && !pending) eventfd_read(((struct channel *)cq->channel)->pending, &count);
}

/* One packet in five waits for a later pass. */
static void transmit(struct qp *qp) {
  int left = 0, full = 0;
  for (int i = 0; i < qp->queued; i++) {
    struct work *work = &qp->sends[i];
    if (!full && (work->waited++ || rand_r(&seed) % 5) && !(full = !carry_out(qp, work))) {
      overtaken += left > 0;
    } else {
      qp->sends[left++] = *work;
    }
  }
  qp->queued = left;
}

static void receive(struct qp *qp) {
  for (struct envelope envelope; qp->head != qp->tail;) {
    struct iovec parts[] = {{&envelope, sizeof envelope}, qp->receives[qp->tail % RECEIVE_DEPTH].part};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    int bytes = recvmsg(qp->socket, &message, 0);
    if (bytes < 0) return;
    MUST(!(message.msg_flags & MSG_TRUNC));
    if (envelope.qkey == qp->qkey) {
      complete(qp->ex.qp_base.recv_cq, (struct done){.id = qp->receives[qp->tail++ % RECEIVE_DEPTH].id, .opcode = IBV_WC_RECV,
          .length = bytes - sizeof envelope, .qp = qp->ex.qp_base.qp_num, .source = envelope.source});
    }
  }
}

static int next_poll(struct ibv_cq_ex *ex) {
  struct cq *cq = (struct cq *)ex;
  if (cq->head == cq->tail) return ENOENT;
  cq->now = cq->ring[cq->tail++ % (2 * RECEIVE_DEPTH)];
  ex->wr_id = cq->now.id, ex->status = cq->now.status;
  return 0;
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attributes) {
  struct ibv_cq *cq = ibv_cq_ex_to_cq(ex);
  int pending = 0;
  pthread_mutex_lock(&lock);
  for (int i = 0; i < MAX_QPS; i++) {
    if (qps[i] && qps[i]->ex.qp_base.send_cq == cq) transmit(qps[i]), pending |= qps[i]->queued;
    if (qps[i] && qps[i]->ex.qp_base.recv_cq == cq) receive(qps[i]);
  }
  pthread_mutex_unlock(&lock);
  signal_channel(cq, pending || ((struct cq *)ex)->head != ((struct cq *)ex)->tail);
  return next_poll(ex);
}

static void end_poll(struct ibv_cq_ex *ex) {}
static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *ex) { return ((struct cq *)ex)->now.opcode; }
static uint32_t read_vendor_error(struct ibv_cq_ex *ex) { return ((struct cq *)ex)->now.vendor_error; }
static uint32_t read_length(struct ibv_cq_ex *ex) { return ((struct cq *)ex)->now.length; }
static uint32_t read_qp(struct ibv_cq_ex *ex) { return ((struct cq *)ex)->now.qp; }
static uint32_t read_source(struct ibv_cq_ex *ex) { return ((struct cq *)ex)->now.source; }
static uint32_t read_ah(struct ibv_cq_ex *ex) { return SELF_AH; }
static uint32_t read_zero(struct ibv_cq_ex *ex) { return 0; }
static int read_gid(struct efadv_cq *dv, union ibv_gid *source) { return ENOENT; }
static int request_notice(struct ibv_cq *cq, int solicited) { return 0; }

struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *wanted, struct efadv_cq_init_attr *efa, uint32_t length) {
  struct cq *cq = calloc(1, sizeof *cq);
  cq->ex = (struct ibv_cq_ex){.context = context, .channel = wanted->channel, .cq_context = wanted->cq_context, .cqe = wanted->cqe,
      .start_poll = start_poll, .next_poll = next_poll, .end_poll = end_poll, .read_opcode = read_opcode,
      .read_vendor_err = read_vendor_error, .read_byte_len = read_length, .read_imm_data = read_zero, .read_qp_num = read_qp,
      .read_src_qp = read_source, .read_wc_flags = read_zero, .read_slid = read_ah};
  cq->dv.wc_read_sgid = read_gid;
  return &cq->ex;
}

struct efadv_cq *efadv_cq_from_ibv_cq_ex(struct ibv_cq_ex *ex) { return &((struct cq *)ex)->dv; }
int ibv_destroy_cq(struct ibv_cq *cq) { return free(cq), 0; }

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
  struct channel *channel = malloc(sizeof *channel);
  *channel = (struct channel){{context, epoll_create1(EPOLL_CLOEXEC), 0}, eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  epoll_ctl(channel->public.fd, EPOLL_CTL_ADD, channel->pending, &(struct epoll_event){.events = EPOLLIN});
  return &channel->public;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
  return close(channel->fd), close(((struct channel *)channel)->pending), free(channel), 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **context) { return errno = EAGAIN, -1; }
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}

static struct work *begin(struct ibv_qp_ex *ex) {
  struct qp *qp = (struct qp *)ex;
  MUST(qp->queued + qp->building < DEPTH);
  struct work *work = &qp->sends[qp->queued + qp->building++];
  *work = (struct work){.id = ex->wr_id, .envelope.source = ex->qp_base.qp_num};
  return work;
}

static struct work *current(struct ibv_qp_ex *ex) { return &((struct qp *)ex)->sends[((struct qp *)ex)->queued + ((struct qp *)ex)->building - 1]; }
static void wr_start(struct ibv_qp_ex *ex) { MUST(!((struct qp *)ex)->building); }
static void wr_send(struct ibv_qp_ex *ex) { begin(ex); }
static void wr_set_address(struct ibv_qp_ex *ex, struct ibv_ah *ah, uint32_t to, uint32_t qkey) { current(ex)->to = to, current(ex)->envelope.qkey = qkey; }

static void wr_read(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t address) {
  MUST(getenv("EFA_STANDIN_READS"));
  struct work *work = begin(ex);
  work->reads = 1, work->rkey = rkey, work->remote = address;
}

static void wr_set_parts(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *parts) {
  MUST(count <= 2);
  for (size_t i = 0; i < count; i++) current(ex)->part[++current(ex)->parts] = registered(parts + i);
  MUST(current(ex)->reads || current(ex)->part[1].iov_len + current(ex)->part[2].iov_len <= MTU);
}

/* Requests move about, so a part with no address stands for the request's own copy. */
static void wr_set_inline(struct ibv_qp_ex *ex, size_t count, const struct ibv_data_buf *parts) {
  struct work *work = current(ex);
  work->parts = 1;
  for (size_t i = 0; i < count; i++) {
    MUST(work->part[1].iov_len + parts[i].length <= sizeof work->copy);
    memcpy(work->copy + work->part[1].iov_len, parts[i].addr, parts[i].length);
    work->part[1].iov_len += parts[i].length;
  }
}

static int wr_complete(struct ibv_qp_ex *ex) {
  struct qp *qp = (struct qp *)ex;
  qp->queued += qp->building, qp->building = 0;
  transmit(qp);
  signal_channel(ex->qp_base.send_cq, 1);
  return 0;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad) {
  struct ibv_qp_ex *ex = (struct ibv_qp_ex *)qp;
  for (; request; request = request->next) {
    ex->wr_id = request->wr_id;
    begin(ex);
    wr_set_address(ex, request->wr.ud.ah, request->wr.ud.remote_qpn, request->wr.ud.remote_qkey);
    wr_set_parts(ex, request->num_sge, request->sg_list);
  }
  return wr_complete(ex);
}

static int post_receive(struct ibv_qp *public, struct ibv_recv_wr *request, struct ibv_recv_wr **bad) {
  for (struct qp *qp = (struct qp *)public; request; request = request->next) {
    MUST(request->num_sge == 1 && qp->head - qp->tail < RECEIVE_DEPTH);
    qp->receives[qp->head % RECEIVE_DEPTH].id = request->wr_id;
    qp->receives[qp->head++ % RECEIVE_DEPTH].part = registered(request->sg_list);
  }
  return 0;
}

struct ibv_qp *efadv_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *wanted, struct efadv_qp_init_attr *efa, uint32_t length) {
  if ((wanted->send_ops_flags & IBV_QP_EX_WITH_RDMA_WRITE) || ((wanted->send_ops_flags & IBV_QP_EX_WITH_RDMA_READ) && !getenv("EFA_STANDIN_READS"))) {
    return errno = EOPNOTSUPP, NULL;
  }
  struct qp *qp = calloc(1, sizeof *qp);
  struct sockaddr_un name;
  uint32_t number = 0;
  qp->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  do MUST(++number < MAX_QPS); while (bind(qp->socket, (struct sockaddr *)&name, name_of(&name, number)));
  qp->ex = (struct ibv_qp_ex){
      .qp_base = {.context = context, .qp_context = wanted->qp_context, .pd = wanted->pd, .send_cq = wanted->send_cq, .recv_cq = wanted->recv_cq, .qp_num = number},
      .wr_start = wr_start, .wr_send = wr_send, .wr_rdma_read = wr_read, .wr_set_ud_addr = wr_set_address,
      .wr_set_sge_list = wr_set_parts, .wr_set_inline_data_list = wr_set_inline, .wr_complete = wr_complete};
  if (wanted->recv_cq->channel) epoll_ctl(wanted->recv_cq->channel->fd, EPOLL_CTL_ADD, qp->socket, &(struct epoll_event){.events = EPOLLIN});
  pthread_mutex_lock(&lock);
  qps[number] = qp;
  pthread_mutex_unlock(&lock);
  return &qp->ex.qp_base;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask) {
  if (mask & IBV_QP_QKEY) ((struct qp *)qp)->qkey = attributes->qkey;
  return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp) {
  pthread_mutex_lock(&lock);
  qps[qp->qp_num] = NULL;
  pthread_mutex_unlock(&lock);
  return close(((struct qp *)qp)->socket), free(qp), 0;
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp) { return (struct ibv_qp_ex *)qp; }
int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint32_t flags) { return 0; }

/* The remote key names the process, which is all that a read needs here. */
struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova, unsigned access) {
  struct ibv_mr *mr = malloc(sizeof *mr);
  *mr = (struct ibv_mr){.context = pd->context, .pd = pd, .addr = address, .length = length};
  pthread_mutex_lock(&lock);
  do MUST(++mr->lkey < MAX_MRS); while (mrs[mr->lkey]);
  mrs[mr->lkey] = mr, mr->rkey = (uint32_t)getpid() * MAX_MRS + mr->lkey;
  pthread_mutex_unlock(&lock);
  return mr;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) { return ibv_reg_mr_iova2(pd, address, length, 0, access); }
int ibv_dereg_mr(struct ibv_mr *mr) { return mrs[mr->lkey] = NULL, free(mr), 0; }

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  struct ibv_pd *pd = calloc(1, sizeof *pd);
  return pd->context = context, pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd) { return free(pd), 0; }

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attributes) {
  return memcmp(&attributes->grh.dgid, &gid, sizeof gid) ? (errno = EINVAL, NULL) : calloc(1, sizeof(struct ibv_ah));
}

int ibv_destroy_ah(struct ibv_ah *ah) { return free(ah), 0; }
int efadv_query_ah(struct ibv_ah *ah, struct efadv_ah_attr *attributes, uint32_t length) { return attributes->ahn = SELF_AH, 0; }

/* Newer providers ask for these, and do without. */
int efadv_query_mr(void) { return EOPNOTSUPP; }
int efadv_query_cq(void) { return EOPNOTSUPP; }
int efadv_query_qp_wqs(void) { return EOPNOTSUPP; }

struct ibv_device **ibv_get_device_list(int *count) {
  struct ibv_device **list = calloc(2, sizeof *list);
  snprintf(device.ibdev_path, sizeof device.ibdev_path, "%s/class/infiniband/efa_0", getenv("EFA_STANDIN_SYSFS"));
  snprintf(blocked, sizeof blocked, "%s/blocked", getenv("EFA_STANDIN_SYSFS"));
  if (count) *count = 1;
  return list[0] = &device, list;
}

void ibv_free_device_list(struct ibv_device **list) { free(list); }
const char *ibv_get_device_name(struct ibv_device *which) { return which->name; }
enum ibv_fork_status ibv_is_fork_initialized(void) { return IBV_FORK_UNNEEDED; }

struct ibv_context *ibv_open_device(struct ibv_device *which) {
  struct ibv_context *context = calloc(1, sizeof *context);
  context->device = which;
  context->ops.post_send = post_send, context->ops.post_recv = post_receive, context->ops.req_notify_cq = request_notice;
  return context;
}

int ibv_close_device(struct ibv_context *context) { return free(context), 0; }
int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *out) { return *out = gid, 0; }

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *out) {
  *out = (struct ibv_device_attr){.fw_ver = "0.0.0.0", .vendor_id = 0x1d0f, .vendor_part_id = 0xefa1, .max_mr_size = 1ULL << 36,
      .max_qp = MAX_QPS, .max_cq = 512, .max_cqe = 1 << 20, .max_mr = MAX_MRS, .max_sge_rd = 1, .phys_port_cnt = 1};
  return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *compatible) {
  struct ibv_port_attr *out = (struct ibv_port_attr *)compatible;
  out->state = IBV_PORT_ACTIVE, out->max_msg_sz = MTU, out->active_width = 2, out->active_speed = 32, out->gid_tbl_len = 1;
  return 0;
}

int efadv_query_device(struct ibv_context *context, struct efadv_device_attr *out, uint32_t length) {
  int reads = getenv("EFA_STANDIN_READS") != NULL;
  *out = (struct efadv_device_attr){.max_sq_wr = DEPTH, .max_rq_wr = RECEIVE_DEPTH, .max_sq_sge = 2, .max_rq_sge = 3, .inline_buf_size = 32,
      .device_caps = EFADV_DEVICE_ATTR_CAPS_RNR_RETRY | EFADV_DEVICE_ATTR_CAPS_CQ_WITH_SGID | (reads ? EFADV_DEVICE_ATTR_CAPS_RDMA_READ : 0),
      .max_rdma_size = reads ? 1 << 30 : 0};
  return 0;
}
