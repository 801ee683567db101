/* The structs of HCCP, as fields in order: the compiler, not the Java binding, places them. */
#include <stdbool.h>

#include "lite.h"

struct ra_init_config { u32 phy_id, nic_position; int hdc_type; bool async; };
struct ra_get_ifattr { u32 phy_id, nic_position; bool is_all; };
struct interface_info { int family, scope; u32 ip[4], mask; char name[256]; };
struct rdev { u32 phy_id; int family; u32 local_ip[4]; };
struct rdev_init_info { int mode; u32 notify_type; bool enabled_910a_lite, disabled_lite_thread, enabled_2mb_lite; };
struct mr_info { u64 addr, size; int access; u32 lkey, rkey; };
struct qp_ext_attrs {
  int qp_mode, send_cq_depth, recv_cq_depth, vectors[2];
  void *verbs_pointers[4];
  u32 max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data;
  int qp_type, sq_sig_all, padding, version, alignment;
  u32 udp_port, reserved[30];
};
struct ra_qp_attr { u32 qpn, udp_port, psn, gid_idx; u8 gid[16]; int path_mtu; u32 later[19]; };
struct typical_qp { u32 qpn, psn, gid_idx, unused; u8 gid[16]; u32 tc, sl, retry_cnt, retry_time, reserved[34]; };
struct sg_list { u64 addr; u32 len, lkey; };
struct send_wr_v2 {
  u64 wr_id;
  struct sg_list *buf_list;
  uint16_t buf_num;
  u64 dst_addr;
  u32 rkey, op;
  int send_flag;
  union { u32 imm_data; struct { u8 data_type, reduce_type; u32 notify_offset; }; };
};
struct send_wr_rsp { u32 db_index; u64 db_info; };
struct recv_wrlist_data { u64 wr_id; struct sg_list mem_list; };
struct net_service_open_args { void *list; u64 count; char *text; u64 length; };
