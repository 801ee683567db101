/*
 * What each family of NICs does. Paths under providers/ are rdma-core's (691953d8), and those under
 * hw/ are Linux's drivers/infiniband. A limit marked "firmware" is in no source, and is a guess.
 */
#include "nic.h"

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }
static size_t aligned(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

static size_t power_of_two(size_t n) {
  size_t power = 1;
  while (power < n) power *= 2;
  return n ? power : 0;
}

/* providers/mlx5/verbs.c, create_cq */
static size_t mlx5_cq(int *entries) {
  *entries = power_of_two(*entries + 1) - 1;
  return (*entries + 1) * 64ul;
}

/* providers/mlx5/verbs.c, _sq_overhead, mlx5_calc_send_wqe, mlx5_calc_sq_size, mlx5_calc_rq_size */
static size_t mlx5_qp(const struct ibv_qp_cap *cap) {
  size_t data = larger(cap->max_send_sge * 16, cap->max_inline_data ? cap->max_inline_data + 4 : 0);
  return power_of_two(cap->max_send_wr * aligned(192 + data, 64)) +
         power_of_two(cap->max_recv_wr) * power_of_two(cap->max_recv_sge * 16);
}

/* providers/mlx5/srq.c, mlx5_alloc_srq_buf */
static size_t mlx5_srq(const struct ibv_srq_attr *attr) {
  return power_of_two(attr->max_wr * 2 + 1) * power_of_two(larger(32, 16 + attr->max_sge * 16));
}

/* providers/irdma/uverbs.c, get_cq_size; the last page is the shadow area */
static size_t irdma_cq(int *entries) {
  *entries = (*entries + 1) * 2;
  return *entries * 32ul + 4096;
}

/* providers/irdma/uk.c, irdma_get_wqe_shift */
static size_t irdma_quanta(uint32_t segments, uint32_t inlined) {
  if (segments <= 1 && inlined <= 8) return 1;
  if (segments < 4 && inlined <= 39) return 2;
  return segments < 8 && inlined <= 101 ? 4 : 8;
}

/* providers/irdma/uk.c, irdma_get_sqdepth, irdma_get_rqdepth */
static size_t irdma_qp(const struct ibv_qp_cap *cap) {
  size_t sends = cap->max_send_wr * irdma_quanta(cap->max_send_sge + 1, cap->max_inline_data);
  size_t receives = cap->max_recv_wr * irdma_quanta(cap->max_recv_sge, 0);
  return 32 * (power_of_two(sends + 258) + power_of_two(receives + 1));
}

/* providers/irdma/uk.c, irdma_get_srqdepth; the last page is the shadow area */
static size_t irdma_srq(const struct ibv_srq_attr *attr) {
  return 32 * power_of_two(attr->max_wr * irdma_quanta(attr->max_sge, 0) + 1) + 4096;
}

/* providers/bnxt_re/verbs.c, bnxt_re_create_cq, bnxt_re_alloc_cqslab */
static size_t bnxt_cq(int *entries) {
  *entries = power_of_two(*entries * 2 + 1) - 1;
  return (*entries + 1) * 32ul;
}

/* providers/bnxt_re/verbs.c, bnxt_re_get_sqmem_size, in the mode with requests of 128 bytes */
static size_t bnxt_qp(const struct ibv_qp_cap *cap) {
  return 128 * (power_of_two(cap->max_send_wr + 129) + power_of_two(cap->max_recv_wr + 1));
}

/* providers/bnxt_re/verbs.c, bnxt_re_get_srqmem_size */
static size_t bnxt_srq(const struct ibv_srq_attr *attr) { return 128 * power_of_two(attr->max_wr + 1); }

/* providers/mana/cq.c, mana_create_cq */
static size_t mana_cq(int *entries) {
  *entries = larger(64, power_of_two(*entries));
  return *entries * 64ul;
}

/* providers/mana/qp.c, get_queue_size: four queues of at least a page, and a page for rollback */
static size_t mana_qp(const struct ibv_qp_cap *cap) {
  size_t sends = cap->max_send_wr * aligned((cap->max_send_sge + 1) * 16 + 32, 32);
  size_t receives = cap->max_recv_wr * aligned(cap->max_recv_sge * 16 + 16, 32);
  return larger(4096, power_of_two(sends)) + larger(4096, power_of_two(receives)) + 3 * 4096;
}

/* providers/hns/hns_roce_u_verbs.c, verify_cq_create_attr */
static size_t hns_cq(int *entries) {
  *entries = larger(64, power_of_two(*entries));
  return *entries * 64ul;
}

/* providers/hns/hns_roce_u_verbs.c, verify_qp_create_cap, hns_roce_set_qp_params, set_ext_sge_param */
static size_t hns_qp(const struct ibv_qp_cap *cap) {
  size_t sends = power_of_two(larger(64, cap->max_send_wr));
  size_t receives = cap->max_recv_wr ? power_of_two(larger(64, cap->max_recv_wr)) : 0;
  size_t extended = larger(cap->max_send_sge > 2 ? (cap->max_send_sge - 2) * 16 : 0,
                           cap->max_inline_data > 32 ? cap->max_inline_data : 0);
  return sends * (64 + power_of_two(extended)) + receives * 16 * power_of_two(cap->max_recv_sge + 1);
}

/* providers/hns/hns_roce_u_verbs.c, set_srq_param; alloc_srq_idx_que adds a ring of indices */
static size_t hns_srq(const struct ibv_srq_attr *attr) {
  size_t receives = power_of_two(attr->max_wr);
  return aligned(receives * 16 * power_of_two(attr->max_sge + 1), 4096) + receives * 4;
}

/*
 * reset_cleans_cq: providers/mlx5/verbs.c, mlx5_modify_qp, and cq.c, __mlx5_cq_clean.
 * last_wqe_event: hw/mlx5/qp.c, MLX5_EVENT_TYPE_SRQ_LAST_WQE; core/verbs.c, __ib_drain_srq.
 * flushes_late: hw/mlx5/qp.c, mlx5_ib_drain_rq, has to wait for them. The limits are firmware's.
 */
#define CONNECTX \
  .vendor = 0x02c9, .max_cqe = 4194303, .max_sge = 30, .max_reads = 16, .max_message = 1 << 30, \
  .max_inline = 316, .cq_bytes = mlx5_cq, .qp_bytes = mlx5_qp, .srq_bytes = mlx5_srq, \
  .reset_cleans_cq = true, .last_wqe_event = true, .flushes_late = true

/*
 * reads_first_segment: providers/irdma/uk.c, irdma_uk_rdma_write, _rdma_read and _post_receive.
 * reset_is_error, ignores_timers: hw/irdma/verbs.c, irdma_modify_qp_roce.
 * ethernet_lid: hw/irdma/verbs.c, irdma_query_port. The limits are firmware's.
 */
#define IRDMA \
  .vendor = 0x8086, .max_cqe = 1048574, .max_sge = 13, .max_reads = 127, .max_message = 1 << 30, \
  .max_inline = 101, .cq_bytes = irdma_cq, .qp_bytes = irdma_qp, .ethernet_lid = 1, \
  .reads_first_segment = true, .reset_is_error = true, .ignores_timers = true

static const struct profile profiles[] = {
    {.name = "CONNECTX", CONNECTX},
    {.name = "CONNECTX_INFINIBAND", CONNECTX, .infiniband = true},
    /* hw/irdma/verbs.c, irdma_query_device, sets no atomics and no shared queues. */
    {.name = "IRDMA", IRDMA, .no_atomics = true, .no_srq = true},
    /* providers/irdma/umain.c, irdma_uctx_srq_ops. That the rest is as before is an assumption. */
    {.name = "IRDMA_WITH_SRQ", IRDMA, .srq_bytes = irdma_srq},
    {
        /* Its kernel driver raises LAST_WQE_REACHED only for a failure, so the profile never does. */
        .name = "BNXT_RE",
        .vendor = 0x14e4, .max_cqe = 1048575, .max_reads = 126, .max_message = 1 << 30, /* firmware */
        .max_sge = 6, .max_inline = 96, /* providers/bnxt_re/verbs.c, bnxt_re_get_sq_slots */
        .cq_bytes = bnxt_cq, .qp_bytes = bnxt_qp, .srq_bytes = bnxt_srq,
        .reset_cleans_cq = true, /* providers/bnxt_re/verbs.c, bnxt_re_modify_qp */
    },
    {
        .name = "MANA",
        /* hw/mana/main.c, mana_ib_query_device and mana_ib_query_port, which leave these at 0 */
        .vendor = 0, .max_message = 0, .no_atomics = true, .no_srq = true,
        .max_cqe = 2048, .max_sge = 15, .max_reads = 16, /* firmware */
        .cq_bytes = mana_cq, .qp_bytes = mana_qp,
        /* providers/mana/qp.c, mana_create_qp_rnic, and wr.c never look at inline data */
        .ignores_inline = true,
        .no_query_qp = true, /* providers/mana/mana.c, mana_ctx_ops */
        .refuses_atomic_access = true, /* hw/mana/mr.c, mana_ib_reg_user_mr, as first released */
        .reset_cleans_cq = true, /* providers/mana/qp.c, mana_ib_modify_rnic_qp */
    },
    {
        .name = "HNS",
        .vendor = 0x19e5, .max_cqe = 4194304, .max_sge = 32, .max_reads = 128, /* firmware */
        .max_message = 1u << 31, .max_inline = 512,                            /* firmware */
        .cq_bytes = hns_cq, .qp_bytes = hns_qp, .srq_bytes = hns_srq,
        .clamps_inline = true, /* providers/hns/hns_roce_u_verbs.c, get_max_inline_data */
        /* providers/hns/hns_roce_u_hw_v2.c, hns_roce_u_v2_modify_qp, which does not wait */
        .reset_cleans_cq = true, .flushes_late = true,
        .last_wqe_event = true, /* hw/hns/hns_roce_qp.c, HNS_ROCE_EVENT_TYPE_SRQ_LAST_WQE_REACH */
    },
    {
        /* Paths with erdma_ in front are those of alibaba/elastic-rdma-drivers (8a062864), in its compat_mode. */
        .name = "ERDMA",
        .vendor = 0x1ded, .max_sge = 1, .no_srq = true, /* erdma_verbs.c, erdma_query_device */
        .max_cqe = 1 << 20, .max_reads = 128, .max_message = 1 << 30, .max_inline = 96, .no_atomics = true, /* firmware */
        .cq_bytes = hns_cq, .qp_bytes = hns_qp, /* guesses */
        .follows_null_list = true, /* providers/erdma/erdma_verbs.c */
        .stays_stopped = true, /* erdma_qp.c, erdma_modify_qp_internal */
        .regions_writable = true, /* erdma_verbs.c, erdma_reg_user_mr */
        .ignores_timers = true, /* erdma_compat.c, erdma_handle_compat_attr */
    },
};

const struct profile *profile_in_use = profiles;

/* Chooses the profile of the devices that are opened from now on. */
CONTROL bool nic_use(const char *name) {
  LOCKED;
  for (size_t i = 0; i < sizeof profiles / sizeof *profiles; i++) {
    if (!strcmp(profiles[i].name, name)) {
      profile_in_use = profiles + i;
      return true;
    }
  }
  return false;
}
