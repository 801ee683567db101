/* Making, changing and destroying queues. */
#include "nic.h"

enum { RXE_MAX_CQE = 32767, IPV4_GID_INDEX = 1, NOBODY = 0xfffff, FULL_MEMBER = 0x8000 };

struct ibv_comp_channel *nic_ibv_create_comp_channel(struct ibv_context *context) {
  struct nic *nic = (struct nic *)context;
  return nic->removed ? FAIL(EIO) : REAL(ibv_create_comp_channel)(nic->real);
}

struct ibv_cq *nic_ibv_create_cq(struct ibv_context *context, int entries, void *user,
                                 struct ibv_comp_channel *channel, int vector) {
  LOCKED;
  struct nic *nic = (struct nic *)context;
  if (nic->removed) return FAIL(EIO);
  if (entries < 1 || entries > nic->profile->max_cqe) return FAIL(EINVAL);
  struct ring ring;
  if (!pin(nic, &ring, nic->profile->cq_bytes(&entries))) return FAIL(ENOMEM);
  /* With room to spare, so that it is the shim that finds an overflow. */
  int roomy = entries < RXE_MAX_CQE / 4 ? entries * 4 : RXE_MAX_CQE;
  struct ibv_cq *real = REAL(ibv_create_cq)(nic->real, roomy, user, channel, vector);
  if (!real) abort();
  struct cq *cq = malloc(sizeof *cq);
  *cq = (struct cq){.real = real, .ring = ring, .entries = entries};
  PUSH(nic->cqs, cq);
  return real;
}

int nic_ibv_destroy_cq(struct ibv_cq *real) {
  LOCKED;
  struct nic *nic = nic_of(real->context);
  struct cq *cq = FIND(nic->cqs, real);
  int error = destroy_error(nic) ?: REAL(ibv_destroy_cq)(real);
  if (error) return error;
  drop_events(nic, cq->real);
  UNLINK(nic->cqs, cq);
  unpin(&cq->ring);
  free(cq->taken);
  free(cq);
  return 0;
}

struct ibv_srq *nic_ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init) {
  LOCKED;
  struct nic *nic = nic_of(pd->context);
  if (nic->removed) return FAIL(EIO);
  if (nic->profile->no_srq) return FAIL(EOPNOTSUPP);
  struct ring ring;
  if (!pin(nic, &ring, nic->profile->srq_bytes(&init->attr))) return FAIL(ENOMEM);
  struct ibv_srq *real = REAL(ibv_create_srq)(pd, init);
  if (!real) return unpin(&ring), FAIL(EINVAL);
  struct srq *srq = malloc(sizeof *srq);
  *srq = (struct srq){.real = real, .ring = ring};
  PUSH(nic->srqs, srq);
  return real;
}

int nic_ibv_destroy_srq(struct ibv_srq *real) {
  LOCKED;
  struct nic *nic = nic_of(real->context);
  struct srq *srq = FIND(nic->srqs, real);
  int error = destroy_error(nic) ?: REAL(ibv_destroy_srq)(real);
  if (error) return error;
  drop_events(nic, srq->real);
  UNLINK(nic->srqs, srq);
  unpin(&srq->ring);
  free(srq);
  return 0;
}

struct ibv_qp *nic_ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
  LOCKED;
  struct nic *nic = nic_of(pd->context);
  const struct profile *profile = nic->profile;
  if (nic->removed) return FAIL(EIO);
  if (profile->clamps_inline && init->cap.max_inline_data > profile->max_inline)
    init->cap.max_inline_data = profile->max_inline;
  struct ibv_qp_init_attr asked = *init;
  if (profile->ignores_inline) asked.cap.max_inline_data = 0;
  if (asked.cap.max_inline_data > profile->max_inline || (int)asked.cap.max_send_sge > profile->max_sge)
    return FAIL(EINVAL);
  struct ring ring;
  if (!pin(nic, &ring, profile->qp_bytes(&asked.cap))) return FAIL(ENOMEM);
  struct ibv_qp *real = REAL(ibv_create_qp)(pd, &asked);
  if (!real) return unpin(&ring), FAIL(EINVAL);
  struct qp *qp = malloc(sizeof *qp);
  *qp = (struct qp){.real = real, .ring = ring};
  PUSH(nic->qps, qp);
  return real;
}

/* Turns a LID into the lab's address. Two ends talk only in one partition, with one full member. */
static int route_by_lid(struct qp *qp, struct ibv_qp_attr *attr) {
  int unit = attr->ah_attr.dlid - FIRST_LID;
  if (unit < 0 || unit > 1) return EINVAL;
  attr->ah_attr.is_global = 1;
  attr->ah_attr.grh = (struct ibv_global_route){
      .dgid.raw = {[10] = 0xff, 0xff, 10, 77, 0, unit + 1}, .sgid_index = IPV4_GID_INDEX};
  EACH(other, nics) {
    struct qp *peer = other->unit == unit ? qp_numbered(other, attr->dest_qp_num) : NULL;
    if (peer && ((peer->pkey ^ qp->pkey) & ~FULL_MEMBER || !((peer->pkey | qp->pkey) & FULL_MEMBER)))
      attr->dest_qp_num = NOBODY;
  }
  return 0;
}

static void entered(struct nic *nic, struct qp *qp, enum ibv_qp_state state, bool was_error) {
  const struct profile *profile = nic->profile;
  if (state == IBV_QPS_ERR && !was_error) {
    if (nic->doomed) fail_queue(nic, nic->doomed, nic->doom);
    nic->doomed = NULL;
    qp->dead = profile->reset_is_error;
    qp->flushes_pending = profile->flushes_late;
    qp->last_wqe_pending = profile->last_wqe_event && qp->real->srq;
    if (qp->last_wqe_pending) raise_event(nic, IBV_EVENT_QP_LAST_WQE_REACHED, qp->real);
  } else if (state == IBV_QPS_RESET && profile->reset_cleans_cq) {
    clean_cqs(nic, qp);
  }
}

int nic_ibv_modify_qp(struct ibv_qp *real, struct ibv_qp_attr *given, int mask) {
  LOCKED;
  struct nic *nic = nic_of(real->context);
  const struct profile *profile = nic->profile;
  struct qp *qp = FIND(nic->qps, real);
  struct ibv_qp_attr attr = *given;
  if (nic->removed) return EIO;
  if (profile->stays_stopped && qp->stopped) return real->state = given->qp_state, 0;
  qp->stopped = attr.qp_state == IBV_QPS_ERR;
  if (profile->reset_is_error && attr.qp_state == IBV_QPS_RESET) attr.qp_state = IBV_QPS_ERR;
  if (qp->dead && attr.qp_state != IBV_QPS_ERR) return EINVAL;
  if (profile->ignores_timers) attr.timeout = 17, attr.min_rnr_timer = 12;
  if (mask & IBV_QP_PKEY_INDEX) {
    qp->pkey = pkey_at(nic, attr.pkey_index);
    attr.pkey_index = 0;
  }
  if (mask & IBV_QP_AV) {
    qp->service_level = attr.ah_attr.sl;
    if (profile->infiniband && route_by_lid(qp, &attr)) return EINVAL;
  }
  bool was_error = real->state == IBV_QPS_ERR;
  int error = REAL(ibv_modify_qp)(real, &attr, mask);
  if (error) return error;
  entered(nic, qp, attr.qp_state, was_error);
  real->state = given->qp_state;
  return 0;
}

int nic_ibv_query_qp(struct ibv_qp *real, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init) {
  LOCKED;
  struct nic *nic = nic_of(real->context);
  if (nic->profile->no_query_qp) return EOPNOTSUPP;
  return nic->removed ? EIO : REAL(ibv_query_qp)(real, attr, mask, init);
}

/* Every provider drops the completions: providers/hns/hns_roce_u_hw_v2.c, hns_roce_u_v2_destroy_qp */
int nic_ibv_destroy_qp(struct ibv_qp *real) {
  LOCKED;
  struct nic *nic = nic_of(real->context);
  struct qp *qp = FIND(nic->qps, real);
  struct ibv_qp last = *real;
  int error = destroy_error(nic) ?: REAL(ibv_destroy_qp)(real);
  if (error) return error;
  drop_events(nic, qp->real);
  qp->real = &last;
  clean_cqs(nic, qp);
  UNLINK(nic->qps, qp);
  unpin(&qp->ring);
  free(qp);
  return 0;
}
