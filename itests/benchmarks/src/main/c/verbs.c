// Stands in for libibverbs.so.1. A post only notes each signalled request's id, and a poll hands
// the ids back, so that what is measured is the caller.
#include <endian.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr

enum { DEVICES = 256, CACHE_LINES = 128 };

struct ring {
  struct ibv_cq cq;
  unsigned head, tail, mask;
  uint64_t ids[];
};

static struct ibv_device devices[DEVICES];
static struct ibv_device *list[DEVICES + 1];
static uint32_t last_number;

// Two threads' queues must not share a cache line.
static void *allocate(size_t bytes) {
  size_t rounded = (bytes + CACHE_LINES - 1) / CACHE_LINES * CACHE_LINES;
  return memset(aligned_alloc(CACHE_LINES, rounded), 0, rounded);
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
  struct ring *ring = (struct ring *)qp->send_cq;
  for (; wr; wr = wr->next)
    if (wr->send_flags & IBV_SEND_SIGNALED) ring->ids[ring->tail++ & ring->mask] = wr->wr_id;
  return 0;
}

static int poll_cq(struct ibv_cq *cq, int max, struct ibv_wc *wc) {
  struct ring *ring = (struct ring *)cq;
  int count = 0;
  for (; count < max && ring->head != ring->tail; count++) {
    wc[count].wr_id = ring->ids[ring->head++ & ring->mask];
    wc[count].status = IBV_WC_SUCCESS;
    wc[count].opcode = IBV_WC_RDMA_WRITE;
  }
  return count;
}

static int refuse() { return errno = EOPNOTSUPP; }

struct ibv_device **ibv_get_device_list(int *count) {
  for (int i = 0; i < DEVICES; i++) {
    list[i] = &devices[i];
    devices[i].transport_type = IBV_TRANSPORT_IB;
    snprintf(devices[i].name, sizeof devices[i].name, "null%d", i);
    snprintf(devices[i].dev_name, sizeof devices[i].dev_name, "uverbs%d", i);
  }
  if (count) *count = DEVICES;
  return list;
}

void ibv_free_device_list(struct ibv_device **unused) {}

__be64 ibv_get_device_guid(struct ibv_device *device) { return htobe64(device - devices + 1); }

struct ibv_context *ibv_open_device(struct ibv_device *device) {
  struct ibv_context *context = allocate(sizeof *context);
  context->device = device;
  context->async_fd = eventfd(0, EFD_CLOEXEC);
  context->ops.post_send = post_send;
  context->ops.poll_cq = poll_cq;
  context->ops.post_recv = refuse;
  context->ops.post_srq_recv = refuse;
  context->ops.req_notify_cq = refuse;
  return context;
}

int ibv_close_device(struct ibv_context *context) {
  close(context->async_fd);
  free(context);
  return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
  *attr = (struct ibv_device_attr){
      .phys_port_cnt = 1, .max_qp_wr = 1 << 15, .max_sge = 4, .max_cqe = 1 << 22};
  return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *out) {
  struct ibv_port_attr *attr = (struct ibv_port_attr *)out;
  attr->state = IBV_PORT_ACTIVE;
  attr->active_mtu = IBV_MTU_4096;
  attr->link_layer = IBV_LINK_LAYER_INFINIBAND;
  attr->lid = 1;
  attr->max_msg_sz = 1 << 30;
  return 0;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *key) {
  return *key = 0xffff, 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  struct ibv_pd *pd = allocate(sizeof *pd);
  pd->context = context;
  return pd;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
  return allocate(sizeof(struct ibv_mr));
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
  struct ibv_comp_channel *channel = allocate(sizeof *channel);
  channel->fd = eventfd(0, EFD_CLOEXEC);
  return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
  close(channel->fd);
  free(channel);
  return 0;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *user,
                             struct ibv_comp_channel *channel, int vector) {
  unsigned slots = 1;
  while (slots < (unsigned)entries) slots *= 2;
  struct ring *ring = allocate(sizeof *ring + slots * sizeof(uint64_t));
  ring->cq.context = context;
  ring->mask = slots - 1;
  return &ring->cq;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
  struct ibv_qp *qp = allocate(sizeof *qp);
  qp->context = pd->context;
  qp->send_cq = init->send_cq;
  qp->recv_cq = init->recv_cq;
  qp->qp_num = __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED) & 0xffffff;
  return qp;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask) {
  qp->state = attr->qp_state;
  return 0;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
                 struct ibv_qp_init_attr *init) {
  attr->qp_state = qp->state;
  return 0;
}

int ibv_dealloc_pd(struct ibv_pd *pd) { return free(pd), 0; }
int ibv_dereg_mr(struct ibv_mr *mr) { return free(mr), 0; }
int ibv_destroy_cq(struct ibv_cq *cq) { return free(cq), 0; }
int ibv_destroy_qp(struct ibv_qp *qp) { return free(qp), 0; }

// No event ever comes, and the benchmarks need none of the rest.
int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
  return errno = EAGAIN, -1;
}
int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user) {
  return errno = EAGAIN, -1;
}
void ibv_ack_async_event(struct ibv_async_event *event) {}
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}
struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init) {
  return refuse(), NULL;
}
int ibv_destroy_srq(struct ibv_srq *srq) { return refuse(); }
int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
                      struct ibv_gid_entry *entry, uint32_t flags, size_t bytes) {
  return refuse();
}

// For the probes: Java cannot call a function that returns a struct.
size_t stand_in_malloc_bytes(void) {
  struct mallinfo2 info = mallinfo2();
  return info.uordblks + info.hblkhd;
}
