/*
 * A stand-in for libra.so and the service behind it, release 9.2.0, on top of the stand-in for
 * rdma_lite. It aborts where the vendor's library would lose a completion, hang or leak.
 * With -DBEFORE_8_5 it has only the old spelling of its first function.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "hccp.h"
#include "npu.h"

#ifdef BEFORE_8_5
int ra_init(void) { abort(); }
#else

enum { NO_SERVICE = 128000, AGAIN = 128101, REFUSED = 128102, INVALID = 128103, EXISTS = 328002, NO_LINK = 328004, NO_SESSION = 128303, FULL = 328100, NO_SUPPORT = 528102 };
enum { PAGE = 4096, SIGNALLED = 2, FENCE = 1, READ = 4, FOREVER = 7, GID_INDEX = 3, PAUSED = 5 };

struct context *rdma_lite_alloc_context(u8, struct dev_cap_info *);
void rdma_lite_free_context(struct context *);
struct cq *rdma_lite_create_cq(struct context *, struct cq_attr *);
int rdma_lite_destroy_cq(struct cq *);
struct qp *rdma_lite_create_qp(struct context *, struct qp_attr *);
int rdma_lite_destroy_qp(struct qp *);
int rdma_lite_set_qp_sl(struct qp *, int);
int rdma_lite_post_send(struct qp *, struct send_wr *, struct send_wr **, struct post_send_attr *, struct lite_db_info *);
int rdma_lite_post_recv(struct qp *, struct recv_wr *, struct recv_wr **);
int rdma_lite_poll_cq_v2(struct cq *, int, struct wc_v2 *);

struct pair { struct pair *next; struct qp *lite; u64 memory; u32 number, psn, depth, posted[2], polled[2], reads; int connected; };

static const u8 GID[16] = {[10] = 0xff, 0xff, 192, 0, 2, 16};
static struct context *nic;
static struct pair *orphans;
static int started, children;
static u32 last_number = 2000, last_qos;

/* The service limits the rate of control calls. */
static int is_busy(void) { return npu_conditions[BUSY_CALLS] > 0 && npu_conditions[BUSY_CALLS]--; }

/* With HCCL at 1 it has opened the NIC, at 2 it has only started, and at 3 it starts just before the next RaInit. */
static int is_started(void) { return started || npu_conditions[HCCL] == 1 || npu_conditions[HCCL] == 2; }

int RaInit(struct ra_init_config *config) {
  /* Before it refuses a second user, the real one resets the lock that guards the first one's control calls. */
  MUST(!is_started());
  MUST(config->phy_id == PHYSICAL_ID && config->nic_position == 1 && config->hdc_type == 18 && !config->async);
  return !cann_service_is_open() ? NO_SERVICE : npu_conditions[HCCL] ? EXISTS : (started = 1, 0);
}

int RaDeinit(struct ra_init_config *config) {
  MUST(config->phy_id == PHYSICAL_ID && started && !nic && cann_service_is_open());
  return started = 0;
}

int RaRdevGetHandle(u32 physical, void **handle) {
  return physical == PHYSICAL_ID && (nic || npu_conditions[HCCL] == 1) ? (*handle = &nic, 0) : -ENODEV;
}

int RaGetInterfaceVersion(u32 physical, u32 opcode, u32 *version) {
  MUST(started && physical == PHYSICAL_ID && opcode == 46);
  return *version = npu_conditions[OLD_SERVICE] ? 1 : 3, 0;
}

int RaGetIfaddrs(struct ra_get_ifattr *which, struct interface_info *all, u32 *count) {
  MUST(which->phy_id == PHYSICAL_ID && which->nic_position == 1 && !which->is_all && *count >= 2 && *count <= 8);
  if (!is_started()) return NO_SESSION;
  if (is_busy()) return 128301;
  all[0] = (struct interface_info){.family = AF_INET6, .ip = {htonl(0xfe800000), 0, 0, htonl(1)}};
  all[1] = (struct interface_info){.family = AF_INET, .ip = {htonl(0xc0000210), 0xdd, 0xdd, 0xdd}};
  return *count = npu_conditions[NO_ADDRESS] ? 0 : 2, 0;
}

int RaRdevInitV2(struct rdev_init_info info, struct rdev device, void **handle) {
  MUST(started && !nic && info.mode == 1 && info.notify_type == 1 && info.disabled_lite_thread && info.enabled_2mb_lite);
  MUST(device.phy_id == PHYSICAL_ID && device.family == AF_INET && !memcmp(device.local_ip, GID + 12, 4));
  if (npu_conditions[PORT_DOWN]) return NO_LINK;
  *handle = nic = rdma_lite_alloc_context(PHYSICAL_ID, &(struct dev_cap_info){65536, 1, 8, 255, 32768, 2, PAGE});
  return 0;
}

static void destroy_on_npu(struct pair *p) {
  npu_destroy(p->number);
  npu_free(p->memory);
  free(memset(p, 0xdd, sizeof *p));
}

int RaRdevDeinit(void *handle, u32 notify_type) {
  MUST(handle == nic && notify_type == 1 && !children);
  for (struct pair *p; (p = orphans); destroy_on_npu(p)) orphans = p->next;
  rdma_lite_free_context(nic);
  nic = NULL;
  return 0;
}

int RaRdevGetSupportLite(void *handle, int *support) { return MUST(handle == nic), *support = !npu_conditions[NO_LITE], 0; }

int RaRdevGetPortStatus(void *handle, int *status) { return MUST(handle == nic), *status = !npu_conditions[PORT_DOWN], 0; }

int RaRegisterMr(void *handle, struct mr_info *info, u64 *mr) {
  MUST(handle == nic && !(info->access & ~7) && (info->access & 3) != 2);
  if (is_busy()) return AGAIN;
  if (!cann_knows(info->addr, info->size)) return REFUSED;
  u32 rights = (info->access & 1 ? LOCAL_WRITE : 0) | (info->access & 2 ? REMOTE_WRITE : 0) | (info->access & 4 ? REMOTE_READ : 0);
  *mr = info->lkey = info->rkey = npu_register(info->addr, info->size, rights);
  children++;
  return 0;
}

int RaDeregisterMr(void *handle, u64 mr) {
  MUST(handle == nic);
  if (is_busy()) return AGAIN;
  children--;
  return npu_deregister(mr);
}

static struct device_buf take(u64 *next, u32 bytes) {
  struct device_buf buffer = {*next, bytes};
  *next += (bytes + PAGE - 1) / PAGE * PAGE;
  return buffer;
}

static struct device_wqe ring(u32 slots, u32 slot_shift, u32 offset, u64 *next) {
  return (struct device_wqe){slots, 1, slots, slot_shift, offset, 8 * slots, __builtin_ctz(slots), take(next, 4)};
}

int RaQpCreateWithAttrs(void *handle, struct qp_ext_attrs *a, struct pair **made) {
  u32 slots[] = {a->max_send_wr, a->max_recv_wr};
  MUST(handle == nic && a->qp_mode == 2 && a->qp_type == 2 && a->version == 1 && !a->max_inline_data && !a->sq_sig_all);
  MUST(a->max_send_sge == 1 && a->max_recv_sge == 1 && slots[1] >= 128 && slots[1] <= slots[0] && slots[0] <= 32768);
  MUST(__builtin_popcount(slots[0]) == 1 && __builtin_popcount(slots[1]) == 1);
  MUST((u32)a->send_cq_depth == slots[0] && (u32)a->recv_cq_depth == slots[1]);
  if (is_busy()) return AGAIN;
  struct pair *p = *made = calloc(1, sizeof *p);
  u64 next = p->memory = npu_allocate(512 * slots[0]);
  struct cq_attr cqs[2] = {0};
  for (int i = 0; i < 2; i++) {
    cqs[i].device_cq_attr = (struct device_cq_attr){slots[i], 1, 32, 0, take(&next, 32 * slots[i]), {0, 0}};
    cqs[i].device_cq_attr.swdb_buf = take(&next, 4);
  }
  struct qp_attr attr = {.send_cq = rdma_lite_create_cq(nic, cqs), .recv_cq = rdma_lite_create_cq(nic, cqs + 1), .qp_type = 2, .qp_mode = 2};
  struct device_qp_attr *d = &attr.device_qp_attr;
  d->qp_buf = take(&next, 64 * slots[0] + 16 * slots[1]);
  d->sq = ring(slots[0], 6, 0, &next);
  d->rq = ring(slots[1], 4, 64 * slots[0], &next);
  struct shape shape = {d->qp_buf.va, slots[0], d->qp_buf.va + d->rq.offset, slots[1], 1, d->rq.db_buf.va,
                        {{cqs[0].device_cq_attr.cq_buf.va, slots[0]}, {cqs[1].device_cq_attr.cq_buf.va, slots[1]}}};
  do d->qpn = p->number = last_number = last_number % 60000 + 1; while (!npu_create(p->number, &shape));
  p->lite = rdma_lite_create_qp(nic, &attr);
  p->psn = rand() & 0xffffff;
  p->depth = slots[0];
  children++;
  return 0;
}

/* Its errors are errnos, unlike those of the other calls. */
int RaQpBatchModify(void *handle, struct pair **pairs, u32 count, int state) {
  MUST(handle == nic && count == 1 && state == PAUSED && pairs[0]->lite && !npu_has_doorbell_queued(pairs[0]->number));
  return is_busy() ? -EAGAIN : npu_halt(pairs[0]->number);
}

/* The handle is gone even if the service refuses. The pair then runs on, until the NIC is closed. */
int RaQpDestroy(struct pair *p) {
  MUST(p->lite);
  struct cq *sends = p->lite->send_cq, *receives = p->lite->recv_cq;
  MUST(!npu_has_doorbell_queued(p->number));
  rdma_lite_destroy_qp(p->lite);
  rdma_lite_destroy_cq(sends);
  rdma_lite_destroy_cq(receives);
  p->lite = NULL;
  children--;
  if (!is_busy()) return destroy_on_npu(p), 0;
  p->next = orphans;
  orphans = p;
  return AGAIN;
}

int RaGetQpAttr(struct pair *p, struct ra_qp_attr *attr) {
  struct ra_qp_attr all = {.qpn = p->number, .psn = p->psn, .gid_idx = GID_INDEX};
  memcpy(all.gid, GID, sizeof GID);
  all.path_mtu = !p->connected ? 0 : npu_conditions[PATH_MTU] ? npu_conditions[PATH_MTU] : 5;
  memcpy(attr, &all, npu_conditions[BEFORE_9_2] ? offsetof(struct ra_qp_attr, path_mtu) : sizeof all);
  return 0;
}

/* On a connected pair the real one returns 0, and keeps the old peer. */
int RaTypicalQpModify(struct pair *p, struct typical_qp *ours, struct typical_qp *theirs) {
  MUST(!p->connected && ours->qpn == p->number && ours->psn == p->psn && ours->gid_idx == GID_INDEX);
  MUST(ours->sl < 8 && ours->tc < 256 && ours->retry_cnt < 8 && ours->retry_time < 32 && !memcmp(theirs->gid, GID, sizeof GID));
  if (is_busy()) return AGAIN;
  p->connected = 1;
  last_qos = ours->tc << 8 | ours->sl;
  rdma_lite_set_qp_sl(p->lite, ours->sl);
  return npu_connect(p->number, theirs->qpn, FOREVER);
}

int RaSendWrV2(struct pair *p, struct send_wr_v2 *wr, struct send_wr_rsp *response) {
  /* An unsignalled request that failed would stay hidden, and later make the queue full for ever. */
  MUST(wr->buf_list && wr->buf_num <= 1 && wr->send_flag & SIGNALLED && wr->op != 0xf2 && wr->op != 0xf6);
  if (npu_conditions[NO_LITE]) return NO_SUPPORT;
  if (p->posted[0] - __atomic_load_n(p->polled, __ATOMIC_ACQUIRE) >= p->depth - 2) return FULL;
  p->reads = (wr->send_flag & FENCE ? 0 : p->reads) + (wr->op == READ);
  if ((int)p->reads > npu_conditions[READ_DEPTH]) npu_conditions[READ_DEPTH] = p->reads;
  struct sge segment = {wr->buf_list->addr, wr->buf_list->len, wr->buf_list->lkey};
  struct send_wr request = {wr->wr_id, NULL, &segment, wr->buf_num, wr->op, wr->send_flag, wr->dst_addr, wr->rkey, htonl(wr->imm_data)}, *bad;
  struct lite_db_info doorbell;
  if (rdma_lite_post_send(p->lite, &request, &bad, &(struct post_send_attr){wr->reduce_type, wr->data_type}, &doorbell)) return INVALID;
  __atomic_add_fetch(p->posted, 1, __ATOMIC_RELEASE);
  *response = (struct send_wr_rsp){p->number + 1000, doorbell.lite_db_info};
  return 0;
}

int RaRecvWrlist(struct pair *p, struct recv_wrlist_data *list, u32 count, u32 *taken) {
  MUST(count);
  int result = 0;
  for (*taken = 0; *taken < count && !result; *taken += !result) {
    struct sg_list from = list[*taken].mem_list;
    struct recv_wr request = {list[*taken].wr_id, NULL, &(struct sge){from.addr, from.len, from.lkey}, 1}, *bad;
    result = rdma_lite_post_recv(p->lite, &request, &bad);
  }
  __atomic_add_fetch(p->posted + 1, *taken, __ATOMIC_RELEASE);
  return result && result != -ENOMEM ? INVALID : 0;
}

int RaPollCq(struct pair *p, bool sends, u32 most, struct wc_v2 *out) {
  if (__atomic_load_n(p->posted + !sends, __ATOMIC_ACQUIRE) == p->polled[!sends]) return 0;
  int count = rdma_lite_poll_cq_v2(sends ? p->lite->send_cq : p->lite->recv_cq, most, out);
  if (count < 0) return INVALID;
  __atomic_add_fetch(p->polled + !sends, count, __ATOMIC_RELEASE);
  return count;
}

/* For tests: the traffic class and the service level of the last connection, a byte each. */
u32 standin_last_qos(void) { return last_qos; }
#endif
