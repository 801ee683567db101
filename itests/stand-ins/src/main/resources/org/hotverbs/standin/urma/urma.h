/* liburma's structs, as fields in order. GENERATION is 2606, 2581 (25.12.0.B081), 2512, 2412 or 2023. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef GENERATION
#define GENERATION 2606
#endif

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

struct eid { _Alignas(8) u8 raw[16]; };
struct eid_info { struct eid eid; u32 eid_index; };
struct jetty_id { struct eid eid; u32 uasid, id; };
struct device { char name[64], path[4096]; int type; void *ops, *sysfs; };

struct device_cap {
  u32 feature, max_jfc, max_jfs, max_jfr, max_jetty, max_jetty_grp, max_jetty_in_jetty_grp;
  u32 max_jfc_depth, max_jfs_depth, max_jfr_depth;
  u32 max_jfs_inline_len, max_jfs_sge, max_jfs_rsge, max_jfr_sge;
  u64 max_msg_size;
  u32 max_read_size, max_write_size, max_atomic_size[7], atomic_feat;
  u16 trans_mode;
#if GENERATION != 2581
  u16 reserved;
#endif
  u16 congestion_ctrl_alg;
  u32 ceq_cnt, max_tp_in_tpg, max_eid_cnt;
  u64 page_size_cap;
  u32 max_oor_cnt, mn, max_netaddr_cnt, order_caps[2], tp_caps[3], tp_feature;
#if GENERATION == 2606 || GENERATION == 2581
  u32 priority_info[16][2];
#endif
};
struct port_attr { int max_mtu, state, active_width, active_speed, active_mtu; };
struct device_attr {
  u8 guid[16];
  struct device_cap dev_cap;
  u8 port_cnt;
  struct port_attr port_attr[8];
  u32 reserved_jetty_id_min, reserved_jetty_id_max;
};

struct jfc_cfg { u32 depth, flag, ceqn; struct jfce *jfce; u64 user_ctx; };
struct jfs_cfg {
  u32 depth, flag;
  int trans_mode;
  u8 priority, max_sge, max_rsge;
  u32 max_inline_data;
  u8 rnr_retry, err_timeout;
  struct jfc *jfc;
  u64 user_ctx;
};
struct jfr_cfg {
  u32 id, depth, flag;
  int trans_mode;
  u8 max_sge, min_rnr_timer;
  struct jfc *jfc;
  u32 token_value;
  u64 user_ctx;
};
struct jetty_cfg {
  u32 id, flag;
  struct jfs_cfg jfs_cfg;
  struct jfr *shared_jfr;
  struct jfc *shared_jfc;
  void *jetty_grp;
  u64 user_ctx;
};
struct jfs_attr { u32 mask; int state; };
struct jetty_attr { u32 mask, rx_threshold; int state; };

struct long_flag { u32 bits; u64 reserved[2]; };
struct rjfr { struct jetty_id jfr_id; int trans_mode; u32 flag; int tp_type; };
struct rjetty { struct jetty_id jetty_id; int trans_mode, policy, type; u32 flag; int tp_type; };
struct long_rjfr { struct jetty_id jfr_id; int trans_mode; struct long_flag flag; int tp_type; };
struct long_rjetty { struct jetty_id jetty_id; int trans_mode, policy, type; struct long_flag flag; int tp_type; };

struct seg_cfg { u64 va, len; struct token_id *token_id; u32 token_value, flag; u64 user_ctx, iova; };
struct seg {
  struct __attribute__((packed)) { u8 eid[16]; u32 uasid; u64 va; };
  u64 len;
  u32 attr, token_id;
};
struct sge { u64 addr; u32 len; struct target_seg *tseg; void *user_tseg; };
struct sg { struct sge *sge; u32 num_sge; };
struct jfs_wr {
  int opcode;
  u32 flag;
  struct target_jetty *tjetty;
  u64 user_ctx;
  union {
    struct { struct sg rw_src, rw_dst; u8 rw_target_hint; u64 rw_notify_data; };
    struct { struct sg send_src; u8 send_target_hint; u64 send_imm_data; void *send_tseg; };
    struct { struct sge *cas_dst, *cas_src; u64 cas_cmp_data, cas_swap_data; };
    struct { struct sge *faa_dst, *faa_src; u64 faa_operand; };
  };
  struct jfs_wr *next;
};
struct jfr_wr { struct sg src; u64 user_ctx; struct jfr_wr *next; };
struct cr {
  int status;
  u64 user_ctx;
  int opcode;
  u8 flag;
  u32 completion_len, local_id;
  struct jetty_id remote_id;
  u64 imm_data;
  u32 tpn;
  u64 user_data;
};
struct async_event { struct context *urma_ctx; u64 element; int event_type; void *priv; };

/* Handles, as far as a caller may read them. */
struct context { struct device *dev; void *ops; int dev_fd, async_fd; };
struct jfce { struct context *urma_ctx; int fd; };
struct jfc { struct context *urma_ctx; struct jetty_id jfc_id; struct jfc_cfg jfc_cfg; };
struct jfs { struct context *urma_ctx; struct jetty_id jfs_id; struct jfs_cfg jfs_cfg; };
struct jfr { struct context *urma_ctx; struct jetty_id jfr_id; struct jfr_cfg jfr_cfg; };
struct jetty { struct context *urma_ctx; struct jetty_id jetty_id; struct target_jetty *remote_jetty; struct jetty_cfg jetty_cfg; };
struct target_jetty { struct context *urma_ctx; struct jetty_id id; u64 handle; int trans_mode; u32 tpn; int type; u32 flag; };
struct token_id { struct context *urma_ctx; u32 token_id; };
struct target_seg { struct seg seg; u64 user_ctx, mva; struct context *urma_ctx; struct token_id *token_id; };
