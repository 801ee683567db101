/* The structs of rdma_lite, as fields in order: the compiler, not the Java binding, places them. */
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

struct dev_cap_info { u32 num_qps, port_num; int qp_table_shift, qp_table_mask; u32 max_qp_wr, max_sge, page_size; };
struct device_buf { u64 va; u32 len; };
struct device_mem_attr { u64 va; u32 mem_size, mem_idx; };
struct device_cq_attr { u32 depth, flags, cqe_size, cqn; struct device_buf cq_buf, swdb_buf; };
struct cq_attr { struct device_cq_attr device_cq_attr; u32 mem_idx; };
struct device_wqe { int max_post; u32 max_gs, wqe_cnt, wqe_shift; int offset; u32 wrid_len, shift; struct device_buf db_buf; };
struct device_sge { int offset; u32 sge_cnt; int sge_shift; };
struct device_qp_attr {
  u32 max_inline_data, next_sge;
  int qp_info;
  u32 qpn;
  struct device_buf qp_buf;
  struct device_wqe sq, rq;
  struct device_sge sge;
};
struct qp_cap { u32 max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data; };
struct context { struct dev_cap_info cap; u8 restore_flag; };
struct cq { struct context *ctx; };
struct qp { struct context *ctx; struct cq *send_cq, *recv_cq; int qp_type, qp_state; u32 qp_num; };
struct qp_attr {
  struct device_qp_attr device_qp_attr;
  struct cq *send_cq, *recv_cq;
  int qp_type, qp_state, sq_sig_all;
  struct qp_cap cap;
  int qp_mode;
  u32 mem_idx;
};
struct sge { u64 addr; u32 length, lkey; };
struct send_wr { u64 wr_id; struct send_wr *next; struct sge *sg_list; int num_sge, opcode; u32 send_flags; u64 remote_addr; u32 rkey, imm_data; };
struct recv_wr { u64 wr_id; struct recv_wr *next; struct sge *sg_list; int num_sge; };
struct post_send_attr { u8 reduce_op, reduce_type; };
struct lite_db_info { u32 db_index; unsigned long lite_db_info; };
struct wc { u64 wr_id; int status, opcode; u32 vendor_err, byte_len, qp_num, wc_flags; };
struct wc_ext { u32 imm_data; uint16_t resv[5]; u32 version; };
struct wc_v2 { struct wc wc; struct wc_ext ext; };
