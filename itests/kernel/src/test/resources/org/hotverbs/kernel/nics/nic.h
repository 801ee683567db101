/* A shim that makes the lab's Soft-RoCE devices behave as hardware does. See docs/internals/lab.md. */
#pragma once
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define CONTROL __attribute__((visibility("default")))

/* How one family of NICs differs. profiles.c gives the source of each value. */
struct profile {
  const char *name;
  uint32_t vendor;
  int max_cqe, max_sge, max_reads;
  uint32_t max_message, max_inline;
  bool infiniband, no_atomics, no_srq;
  uint16_t ethernet_lid;
  /* The bytes that a queue pins. A completion queue also gets its real number of entries. */
  size_t (*cq_bytes)(int *entries);
  size_t (*qp_bytes)(const struct ibv_qp_cap *cap);
  size_t (*srq_bytes)(const struct ibv_srq_attr *attr);
  bool reads_first_segment, ignores_inline, ignores_timers, refuses_atomic_access, no_query_qp;
  bool follows_null_list, stays_stopped, regions_writable;
  bool reset_is_error, reset_cleans_cq, flushes_late, last_wqe_event, clamps_inline;
};

/* Memory that the kernel has pinned for a queue, and counts against RLIMIT_MEMLOCK. */
struct ring {
  struct ibv_mr *mr;
  size_t bytes;
};

struct event {
  struct event *next;
  struct ibv_async_event body;
};

struct cq {
  struct cq *next;
  struct ibv_cq *real;
  struct ring ring;
  int entries;
  /* What has been taken from Soft-RoCE and not yet been polled. */
  struct ibv_wc *taken;
  int count, room;
};

struct qp {
  struct qp *next;
  struct ibv_qp *real;
  struct ring ring;
  bool dead, stopped, flushes_pending, last_wqe_pending;
  uint16_t pkey;
  uint8_t service_level;
};

struct srq {
  struct srq *next;
  struct ibv_srq *real;
  struct ring ring;
};

/* An open device. The program gets `shown`, which has our descriptor and data path. */
struct nic {
  struct ibv_context shown;
  struct nic *next;
  struct ibv_context *real;
  const struct profile *profile;
  struct ibv_pd *rings;
  int unit, timer;
  bool removed;
  struct qp *doomed;
  enum ibv_event_type doom;
  struct event *events;
  struct cq *cqs;
  struct qp *qps;
  struct srq *srqs;
};

#define EACH(item, list) for (__typeof__(list) item = list; item; item = item->next)
#define FIND(list, object) \
  ({ __typeof__(list) it = list; while (it && it->real != (object)) it = it->next; it; })
#define PUSH(list, item) ((item)->next = list, list = (item))
#define UNLINK(list, item) \
  do { __typeof__(&list) at = &list; while (*at != (item)) at = &(*at)->next; *at = (item)->next; } while (0)

/* One lock covers all state, until the end of the block. */
extern pthread_mutex_t lock;
static inline void unlock(int *unused) { (void)unused; pthread_mutex_unlock(&lock); }
#define LOCKED int locked __attribute__((cleanup(unlock), unused)) = pthread_mutex_lock(&lock)

/* Calls the system's libibverbs, to which the shim is not linked: every process preloads it. */
void *real_symbol(const char *name);
#define REAL(name) \
  ({ static __typeof__(name) *known; known ? known : (known = real_symbol(#name)); })
#define FAIL(error) (errno = (error), NULL)

extern struct nic *nics;
extern const struct profile *profile_in_use;

/* device.c */
struct nic *nic_of(struct ibv_context *real);
int destroy_error(struct nic *nic);
bool pin(struct nic *nic, struct ring *ring, size_t bytes);
void unpin(struct ring *ring);
uint16_t pkey_at(struct nic *nic, int index);
enum { FIRST_LID = 11 };

/* events.c */
void raise_event(struct nic *nic, enum ibv_event_type type, void *element);
void fail_queue(struct nic *nic, struct qp *qp, enum ibv_event_type type);
void drop_events(struct nic *nic, void *element);
struct qp *qp_numbered(struct nic *nic, uint32_t number);

/* data.c */
void install_data_path(struct ibv_context_ops *ops);
void clean_cqs(struct nic *nic, struct qp *qp);

/* The functions that stand in for libibverbs's. Each is named `nic_` and then as the real one. */
int _ibv_query_gid_ex(struct ibv_context *, uint32_t, uint32_t, struct ibv_gid_entry *, uint32_t, size_t);
#define WRAPPED(X) \
  X(ibv_get_device_list) X(ibv_open_device) X(ibv_close_device) X(ibv_query_device) \
  X(ibv_query_port) X(_ibv_query_gid_ex) X(ibv_query_pkey) X(ibv_alloc_pd) X(ibv_dealloc_pd) \
  X(ibv_reg_mr) X(ibv_dereg_mr) X(ibv_create_comp_channel) X(ibv_create_cq) X(ibv_destroy_cq) \
  X(ibv_create_srq) X(ibv_destroy_srq) X(ibv_create_qp) X(ibv_modify_qp) X(ibv_query_qp) \
  X(ibv_destroy_qp) X(ibv_get_async_event) X(ibv_ack_async_event)
#define DECLARE(name) __typeof__(name) nic_##name;
WRAPPED(DECLARE)
