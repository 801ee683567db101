/*
 * A stand-in for libascend_rdma_lite.so, release 9.0.0. It writes real WQEs and reads real CQEs, and
 * aborts where the vendor's library would corrupt memory, leak or post something broken.
 * With -DOLDEST it lacks the seven optional functions.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lite.h"

#define REQUIRE(holds) ((holds) ? (void)0 : (fprintf(stderr, "rdma_lite misused: %s\n", #holds), abort()))

enum { PAGE = 4096, POOLS = 10240, QP_RC = 2, QP_ERR = 6, MAP_FLAG = 0x40004 };

int drvDeviceGetIndexByPhyId(u32 physical, u32 *logical);
int halHostRegister(void *device, u64 bytes, u32 flag, u32 logical, void **host);
int halHostUnregisterEx(void *device, u32 logical, u32 flag);

struct pool { u64 va; char *host; u32 size, next, used; };
struct own_qp;
struct own_context { struct context head; u32 logical; int children; struct own_qp *qps; struct pool *pools[POOLS]; };
struct own_cq { struct cq head; struct cq_attr attr; char *ring; u32 *doorbell, index; int had_qp, users, polling; };
struct ring { struct device_wqe attr; char *slots; u32 *doorbell, head, tail; u64 *ids; };
struct own_qp { struct qp head; struct qp_attr attr; struct ring sq, rq; u64 sl; struct own_qp *next; };

static u64 round_up(u64 value, u64 unit) { return (value + unit - 1) / unit * unit; }

static void *map_pages(struct own_context *c, u64 va, u32 len) {
  u64 page = c->head.cap.page_size;
  void *host;
  REQUIRE(va % page + len <= round_up(len, page));
  return halHostRegister((void *)(va - va % page), round_up(len, page), MAP_FLAG, c->logical, &host) ? NULL : (char *)host + va % page;
}

static void unmap_pages(struct own_context *c, u64 va) {
  if (!c->head.restore_flag) halHostUnregisterEx((void *)(va - va % c->head.cap.page_size), c->logical, MAP_FLAG);
}

static void *map(struct own_context *c, struct device_buf buf, u32 index) {
  if (c->head.cap.page_size == PAGE) return map_pages(c, buf.va, buf.len);
  REQUIRE(index < POOLS && c->pools[index]);
  struct pool *pool = c->pools[index];
  char *slice = pool->host + pool->next;
  pool->next += round_up(buf.len, PAGE);
  pool->used += round_up(buf.len, PAGE);
  REQUIRE(pool->next <= pool->size);
  return slice;
}

static void unmap(struct own_context *c, struct device_buf buf, u32 index) {
  if (c->head.cap.page_size == PAGE) {
    unmap_pages(c, buf.va);
  } else if (buf.va == c->pools[index]->va) {
    c->pools[index]->used -= round_up(buf.len, PAGE);
  }
}

struct context *rdma_lite_alloc_context(u8 physical, struct dev_cap_info *cap) {
  u32 logical;
  if (!cap || !cap->port_num || drvDeviceGetIndexByPhyId(physical, &logical)) return NULL;
  struct own_context *c = calloc(1, sizeof *c);
  c->head.cap = *cap;
  c->logical = logical;
  return &c->head;
}

void rdma_lite_free_context(struct own_context *c) {
  REQUIRE(c->children == 0);
  free(c);
}

struct cq *rdma_lite_create_cq(struct own_context *c, struct cq_attr *attr) {
  struct device_cq_attr *d = &attr->device_cq_attr;
  REQUIRE((d->flags & 1) && __builtin_popcount(d->depth) == 1 && (u64)d->depth * d->cqe_size <= d->cq_buf.len);
  struct own_cq *cq = calloc(1, sizeof *cq);
  cq->head.ctx = &c->head;
  cq->attr = *attr;
  cq->ring = map(c, d->cq_buf, attr->mem_idx);
  cq->doorbell = map(c, d->swdb_buf, attr->mem_idx);
  c->children++;
  return &cq->head;
}

int rdma_lite_destroy_cq(struct own_cq *cq) {
  struct own_context *c = (struct own_context *)cq->head.ctx;
  REQUIRE(cq->users == 0);
  unmap(c, cq->attr.device_cq_attr.cq_buf, cq->attr.mem_idx);
  unmap(c, cq->attr.device_cq_attr.swdb_buf, cq->attr.mem_idx);
  c->children--;
  free(cq);
  return 0;
}

static void open_ring(struct own_context *c, struct ring *ring, struct device_wqe d, char *buffer, struct qp_attr *attr) {
  REQUIRE(__builtin_popcount(d.wqe_cnt) == 1 && d.wqe_cnt == 1u << d.shift && d.wrid_len >= 8 * d.wqe_cnt);
  REQUIRE(d.offset + ((u64)d.wqe_cnt << d.wqe_shift) <= attr->device_qp_attr.qp_buf.len);
  *ring = (struct ring){d, buffer + d.offset, map(c, d.db_buf, attr->mem_idx), 0, 0, malloc(d.wrid_len)};
}

struct qp *rdma_lite_create_qp(struct own_context *c, struct qp_attr *attr) {
  struct device_qp_attr *d = &attr->device_qp_attr;
  if (attr->qp_type != QP_RC || !d->sq.wrid_len || !d->rq.wrid_len) return NULL;
  REQUIRE(attr->send_cq && attr->recv_cq && (d->qpn % c->head.cap.num_qps) >> c->head.cap.qp_table_shift < 256);
  for (struct own_qp *other = c->qps; other; other = other->next) REQUIRE(other->head.qp_num != d->qpn);
  struct own_cq *cqs[] = {(struct own_cq *)attr->send_cq, (struct own_cq *)attr->recv_cq};
  for (int i = 0; i < 2; i++) {
    REQUIRE(!cqs[i]->had_qp);
    cqs[i]->users++;
  }
  struct own_qp *qp = calloc(1, sizeof *qp);
  qp->head = (struct qp){&c->head, attr->send_cq, attr->recv_cq, QP_RC, attr->qp_state, d->qpn};
  qp->attr = *attr;
  char *buffer = map(c, d->qp_buf, attr->mem_idx);
  open_ring(c, &qp->sq, d->sq, buffer, attr);
  open_ring(c, &qp->rq, d->rq, buffer, attr);
  qp->next = c->qps;
  __atomic_store_n(&c->qps, qp, __ATOMIC_RELEASE);
  c->children++;
  return &qp->head;
}

int rdma_lite_destroy_qp(struct own_qp *qp) {
  struct own_context *c = (struct own_context *)qp->head.ctx;
  struct own_cq *cqs[] = {(struct own_cq *)qp->head.send_cq, (struct own_cq *)qp->head.recv_cq};
  for (int i = 0; i < 2; i++) {
    REQUIRE(!__atomic_load_n(&cqs[i]->polling, __ATOMIC_SEQ_CST));
    cqs[i]->users--;
    cqs[i]->had_qp = 1;
  }
  struct own_qp **link = &c->qps;
  while (*link != qp) link = &(*link)->next;
  *link = qp->next;
  unmap(c, qp->attr.device_qp_attr.qp_buf, qp->attr.mem_idx);
  unmap(c, qp->sq.attr.db_buf, qp->attr.mem_idx);
  unmap(c, qp->rq.attr.db_buf, qp->attr.mem_idx);
  c->children--;
  free(qp->sq.ids);
  free(qp->rq.ids);
  return 0; /* The pair itself stays, as another queue's poll may be passing through it. */
}

static u32 *slot(struct ring *ring, u32 counter) { return (u32 *)(ring->slots + ((counter % ring->attr.wqe_cnt) << ring->attr.wqe_shift)); }

static int is_full(struct ring *ring) { return ring->head - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) >= (u32)ring->attr.max_post; }

static void put_segment(u32 *at, struct sge sge) {
  at[0] = sge.length;
  at[1] = sge.lkey;
  memcpy(at + 2, &sge.addr, 8);
}

static int hardware_opcode(int opcode) {
  switch (opcode) {
    case 0: return 0x03;
    case 1: return 0x04;
    case 2: return 0x00;
    case 3: return 0x02;
    case 4: return 0x05;
    case 0xf2: return 0x16;
    case 0xf5: return 0x14;
    case 0xf6: return 0x15;
    default: return -1;
  }
}

static void write_send(struct ring *sq, struct send_wr *wr, struct post_send_attr *attr) {
  u32 *wqe = slot(sq, sq->head), opcode = hardware_opcode(wr->opcode), count = 0;
  memset(wqe + 1, 0, 28);
  for (int i = 0; i < wr->num_sge; i++) {
    if (wr->sg_list[i].length) put_segment(wqe + 8 + 4 * count++, wr->sg_list[i]);
    wqe[1] += wr->sg_list[i].length;
  }
  if (opcode == 0x02 || opcode == 0x04) wqe[2] = __builtin_bswap32(wr->imm_data);
  wqe[3] = count << 24;
  if (opcode == 0x14 || opcode == 0x15) wqe[4] = (attr->reduce_type & 15) << 24 | (attr->reduce_op & 7) << 28;
  if (opcode > 0x02) {
    wqe[5] = wr->rkey;
    memcpy(wqe + 6, &wr->remote_addr, 8);
  }
  wqe[0] = opcode | !(sq->head & sq->attr.wqe_cnt) << 7 | !!(wr->send_flags & 2) << 8 | (wr->send_flags & 1) << 9;
  sq->ids[sq->head++ % sq->attr.wqe_cnt] = wr->wr_id;
}

int rdma_lite_post_send(struct own_qp *qp, struct send_wr *wr, struct send_wr **bad, struct post_send_attr *attr, struct lite_db_info *resp) {
  if (!qp || !wr || !attr || !resp) return -ENOMEM;
  REQUIRE(bad);
  if (qp->head.qp_state == QP_ERR) return -EINVAL;
  int result = 0;
  for (; wr && !result; wr = wr->next) {
    REQUIRE(!(wr->send_flags & 8) && (wr->opcode != 0xf0 || wr->num_sge));
    result = is_full(&qp->sq) ? -ENOMEM : hardware_opcode(wr->opcode) < 0 || (u32)wr->num_sge > qp->sq.attr.max_gs ? -EINVAL : 0;
    if (result) *bad = wr; else write_send(&qp->sq, wr, attr);
  }
  if (qp->attr.qp_mode >= 2) resp->lite_db_info = qp->head.qp_num | (u64)(qp->sq.head % (2 * qp->sq.attr.wqe_cnt)) << 32 | qp->sl << 48;
  return result;
}

int rdma_lite_set_qp_sl(struct own_qp *qp, int sl) {
  REQUIRE(sl >= 0 && sl < 8);
  qp->sl = sl;
  return 0;
}

static int status_of(u32 code) {
  return code <= 0x06 ? (int)code : code >= 0x10 && code <= 0x16 ? (int)code - 9 : 21;
}

static int poll_one(struct own_cq *cq, struct wc *wc, struct wc_ext *ext) {
  struct device_cq_attr *d = &cq->attr.device_cq_attr;
  u32 *cqe = (u32 *)(cq->ring + cq->index % d->depth * d->cqe_size), word = __atomic_load_n(cqe, __ATOMIC_ACQUIRE);
  if ((word >> 7 & 1) != !(cq->index & d->depth)) return 0;
  struct own_qp *qp = __atomic_load_n(&((struct own_context *)cq->head.ctx)->qps, __ATOMIC_ACQUIRE);
  while (qp && qp->head.qp_num != (cqe[3] & 0xffffff)) qp = qp->next;
  if (!qp) return cq->index++, -2;
  int received = word >> 6 & 1;
  struct ring *ring = received ? &qp->rq : &qp->sq;
  u32 tail = received ? ring->tail : ring->tail + ((word >> 16) - ring->tail) % ring->attr.wqe_cnt;
  wc->wr_id = ring->ids[tail % ring->attr.wqe_cnt];
  wc->status = status_of(word >> 8 & 0xff);
  wc->qp_num = qp->head.qp_num;
  if (wc->status) {
    qp->head.qp_state = QP_ERR;
  } else if (received && ext) {
    wc->opcode = (word & 31) == 0 ? 129 : 128;
    wc->wc_flags = (word & 31) == 1 ? 0 : 2;
    wc->byte_len = cqe[4];
    if (wc->wc_flags) ext->imm_data = cqe[1];
  }
  __atomic_store_n(&ring->tail, tail + 1, __ATOMIC_RELEASE);
  __atomic_store_n(cq->doorbell, ++cq->index & 0xffffff, __ATOMIC_RELEASE);
  return 1;
}

static int poll_many(struct own_cq *cq, int max, struct wc *brief, struct wc_v2 *full) {
  int count = 0, found = 0;
  __atomic_store_n(&cq->polling, 1, __ATOMIC_SEQ_CST);
  while (count < max && (found = full ? poll_one(cq, &full[count].wc, &full[count].ext) : poll_one(cq, &brief[count], NULL)) > 0) count++;
  __atomic_store_n(&cq->polling, 0, __ATOMIC_SEQ_CST);
  return found < 0 ? found : count;
}

int rdma_lite_poll_cq(struct own_cq *cq, int max, struct wc *wc) { return poll_many(cq, max, wc, NULL); }

#ifndef OLDEST
u32 rdma_lite_get_api_version(void) { return 1; }

int rdma_lite_poll_cq_v2(struct own_cq *cq, int max, struct wc_v2 *wc) { return poll_many(cq, max, NULL, wc); }

int rdma_lite_post_recv(struct own_qp *qp, struct recv_wr *wr, struct recv_wr **bad) {
  struct ring *rq = &qp->rq;
  if (qp->head.qp_state == QP_ERR) return -EINVAL;
  for (; wr && !is_full(rq); wr = wr->next) {
    REQUIRE((u32)wr->num_sge <= rq->attr.max_gs);
    u32 *wqe = slot(rq, rq->head);
    for (int i = 0; i < wr->num_sge; i++) {
      REQUIRE(wr->sg_list[i].length);
      put_segment(wqe + 4 * i, wr->sg_list[i]);
    }
    if ((u32)wr->num_sge < rq->attr.max_gs) put_segment(wqe + 4 * wr->num_sge, (struct sge){0, 0, 0x100});
    rq->ids[rq->head++ % rq->attr.wqe_cnt] = wr->wr_id;
    __atomic_store_n(rq->doorbell, rq->head & 0xffff, __ATOMIC_RELEASE);
  }
  if (wr) *bad = wr;
  return wr ? -ENOMEM : 0;
}

int rdma_lite_init_mem_pool(struct own_context *c, struct device_mem_attr *attr) {
  if (c->head.cap.page_size == PAGE || attr->mem_idx >= POOLS) return -EINVAL;
  if (c->pools[attr->mem_idx]) return -EIO;
  struct pool *pool = c->pools[attr->mem_idx] = malloc(sizeof *pool);
  *pool = (struct pool){attr->va, map_pages(c, attr->va, attr->mem_size), attr->mem_size, 0, 0};
  c->children++;
  return 0;
}

int rdma_lite_deinit_mem_pool(struct own_context *c, u32 index) {
  if (index >= POOLS || !c->pools[index] || c->pools[index]->used) return -EINVAL;
  unmap_pages(c, c->pools[index]->va);
  free(c->pools[index]);
  c->pools[index] = NULL;
  c->children--;
  return 0;
}

int rdma_lite_clean_qp(struct own_qp *qp) {
  qp->sq.head = qp->sq.tail = qp->rq.head = qp->rq.tail = 0;
  return 0;
}

int rdma_lite_restore_snapshot(struct own_context *c) {
  c->head.restore_flag = 1;
  return 0;
}
#endif
