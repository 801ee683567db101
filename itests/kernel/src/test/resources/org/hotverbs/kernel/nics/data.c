/* Posts and polls. */
#include "nic.h"

static void take_all(struct nic *nic, struct cq *cq) {
  do {
    if (cq->count == cq->room) cq->taken = realloc(cq->taken, (cq->room += 256) * sizeof *cq->taken);
    cq->count += nic->real->ops.poll_cq(cq->real, cq->room - cq->count, cq->taken + cq->count);
  } while (cq->count == cq->room);
}

void clean_cqs(struct nic *nic, struct qp *qp) {
  EACH(cq, nic->cqs) {
    if (cq->real != qp->real->send_cq && cq->real != qp->real->recv_cq) continue;
    take_all(nic, cq);
    int kept = 0;
    for (int i = 0; i < cq->count; i++)
      if (cq->taken[i].qp_num != qp->real->qp_num) cq->taken[kept++] = cq->taken[i];
    cq->count = kept;
  }
  qp->flushes_pending = qp->last_wqe_pending = false;
}

/*
 * The worst timing that hardware may have. A queue pair in the error state completes its shared
 * receives only just before LAST_WQE_REACHED, and flushes only when the program next posts a send.
 */
static bool is_written(struct nic *nic, const struct ibv_wc *wc) {
  struct qp *qp = qp_numbered(nic, wc->qp_num);
  return !qp || !(qp->last_wqe_pending || (qp->flushes_pending && wc->status == IBV_WC_WR_FLUSH_ERR));
}

static int poll_cq(struct ibv_cq *real, int most, struct ibv_wc *out) {
  LOCKED;
  struct nic *nic = nic_of(real->context);
  struct cq *cq = FIND(nic->cqs, real);
  take_all(nic, cq);
  int written = 0, given = 0, kept = 0;
  for (int i = 0; i < cq->count; i++) {
    bool visible = is_written(nic, cq->taken + i);
    if (visible && ++written > cq->entries) continue;
    if (visible && given < most) out[given++] = cq->taken[i];
    else cq->taken[kept++] = cq->taken[i];
  }
  cq->count = kept;
  if (written > cq->entries) raise_event(nic, IBV_EVENT_CQ_ERR, real);
  return given;
}

static int post_send(struct ibv_qp *real, struct ibv_send_wr *first, struct ibv_send_wr **bad) {
  LOCKED;
  struct nic *nic = nic_of(real->context);
  EACH(qp, nic->qps) qp->flushes_pending = false;
  EACH(wr, first) {
    if (nic->profile->ignores_inline) wr->send_flags &= ~IBV_SEND_INLINE;
    /* The real one would crash. */
    if (nic->profile->follows_null_list && wr->opcode == IBV_WR_RDMA_READ && !wr->sg_list) return *bad = wr, EFAULT;
    bool plain = wr->opcode == IBV_WR_RDMA_WRITE || wr->opcode == IBV_WR_RDMA_READ;
    if (nic->profile->reads_first_segment && plain && !(wr->send_flags & IBV_SEND_INLINE) &&
        !wr->num_sge && wr->sg_list)
      wr->num_sge = 1;
  }
  return nic->real->ops.post_send(real, first, bad);
}

static int post_recv(struct ibv_qp *real, struct ibv_recv_wr *first, struct ibv_recv_wr **bad) {
  LOCKED;
  struct nic *nic = nic_of(real->context);
  EACH(wr, first)
    if (nic->profile->reads_first_segment && !wr->num_sge && wr->sg_list) wr->num_sge = 1;
  return nic->real->ops.post_recv(real, first, bad);
}

void install_data_path(struct ibv_context_ops *ops) {
  ops->poll_cq = poll_cq;
  ops->post_send = post_send;
  ops->post_recv = post_recv;
}
