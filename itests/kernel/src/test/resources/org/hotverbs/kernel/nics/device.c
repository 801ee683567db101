/* Devices, their attributes, and memory. */
#include "nic.h"
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
struct nic *nics;
static bool listed, may_destroy_removed;

/* As a subnet manager may set it up: a limited member of the default partition comes first. */
static const uint16_t partitions[] = {0x7fff, 0, 0x8001, 0x0002, 0x8002, 0x0003};
enum { PARTITIONS = sizeof partitions / sizeof *partitions };

struct nic *nic_of(struct ibv_context *real) { return FIND(nics, real); }

uint16_t pkey_at(struct nic *nic, int index) {
  if (!nic->profile->infiniband) return index ? 0 : 0xffff;
  return index < PARTITIONS ? partitions[index] : 0;
}

/* libibverbs/cmd_write.h, verbs_is_destroy_err */
int destroy_error(struct nic *nic) { return nic->removed && !may_destroy_removed ? EIO : 0; }

/* Soft-RoCE pins no queue, so a region of the same size is charged in its place. */
bool pin(struct nic *nic, struct ring *ring, size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return false;
  ring->bytes = bytes;
  ring->mr = REAL(ibv_reg_mr)(nic->rings, memory, bytes, IBV_ACCESS_LOCAL_WRITE);
  if (!ring->mr) munmap(memory, bytes);
  return ring->mr;
}

void unpin(struct ring *ring) {
  void *memory = ring->mr->addr;
  REAL(ibv_dereg_mr)(ring->mr);
  munmap(memory, ring->bytes);
}

/* libibverbs/init.c, ibverbs_init, reads the variable once. */
struct ibv_device **nic_ibv_get_device_list(int *count) {
  LOCKED;
  if (!listed) may_destroy_removed = getenv("RDMAV_ALLOW_DISASSOC_DESTROY");
  listed = true;
  return REAL(ibv_get_device_list)(count);
}

struct ibv_context *nic_ibv_open_device(struct ibv_device *device) {
  LOCKED;
  struct ibv_context *real = REAL(ibv_open_device)(device);
  if (!real) return NULL;
  struct nic *nic = calloc(1, sizeof *nic);
  nic->shown = *real;
  nic->real = real;
  nic->profile = profile_in_use;
  nic->unit = atoi(device->name + strlen("rxe"));
  nic->rings = REAL(ibv_alloc_pd)(real);
  install_data_path(&nic->shown.ops);
  /* One descriptor that is readable for the kernel's events and for ours. */
  nic->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
  nic->shown.async_fd = epoll_create1(EPOLL_CLOEXEC);
  fcntl(real->async_fd, F_SETFL, O_NONBLOCK);
  struct epoll_event readable = {.events = EPOLLIN};
  epoll_ctl(nic->shown.async_fd, EPOLL_CTL_ADD, nic->timer, &readable);
  epoll_ctl(nic->shown.async_fd, EPOLL_CTL_ADD, real->async_fd, &readable);
  PUSH(nics, nic);
  return &nic->shown;
}

int nic_ibv_close_device(struct ibv_context *context) {
  LOCKED;
  struct nic *nic = (struct nic *)context;
  UNLINK(nics, nic);
  while (nic->events) drop_events(nic, nic->events->body.element.qp);
  close(nic->timer);
  close(nic->shown.async_fd);
  REAL(ibv_dealloc_pd)(nic->rings);
  int result = REAL(ibv_close_device)(nic->real);
  free(nic);
  return result;
}

int nic_ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
  struct nic *nic = (struct nic *)context;
  const struct profile *profile = nic->profile;
  int result = nic->removed ? EIO : REAL(ibv_query_device)(nic->real, attr);
  attr->vendor_id = profile->vendor;
  attr->max_cqe = profile->max_cqe;
  attr->max_sge = attr->max_sge_rd = profile->max_sge;
  attr->max_qp_rd_atom = attr->max_qp_init_rd_atom = profile->max_reads;
  if (profile->no_atomics) attr->atomic_cap = IBV_ATOMIC_NONE;
  if (profile->no_srq) attr->max_srq = attr->max_srq_wr = attr->max_srq_sge = 0;
  return result;
}

int nic_ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *out) {
  struct nic *nic = (struct nic *)context;
  struct ibv_port_attr *attr = (struct ibv_port_attr *)out;
  int result = nic->removed ? EIO : REAL(ibv_query_port)(nic->real, port, out);
  attr->max_msg_sz = nic->profile->max_message;
  attr->lid = nic->profile->ethernet_lid;
  if (nic->profile->infiniband) {
    attr->link_layer = IBV_LINK_LAYER_INFINIBAND;
    attr->flags = 0;
    attr->lid = FIRST_LID + nic->unit;
    attr->gid_tbl_len = 1;
    attr->pkey_tbl_len = PARTITIONS;
  }
  return result;
}

int nic__ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
                          struct ibv_gid_entry *entry, uint32_t flags, size_t size) {
  struct nic *nic = (struct nic *)context;
  if (!nic->profile->infiniband) return REAL(_ibv_query_gid_ex)(nic->real, port, index, entry, flags, size);
  *entry = (struct ibv_gid_entry){.gid.raw = {0xfe, 0x80, [15] = nic->unit + 1}, .gid_type = IBV_GID_TYPE_IB};
  return index ? ENODATA : 0;
}

int nic_ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey) {
  *pkey = htobe16(pkey_at((struct nic *)context, index));
  return port == 1 ? 0 : (errno = EINVAL, -1);
}

struct ibv_pd *nic_ibv_alloc_pd(struct ibv_context *context) {
  struct nic *nic = (struct nic *)context;
  return nic->removed ? FAIL(EIO) : REAL(ibv_alloc_pd)(nic->real);
}

int nic_ibv_dealloc_pd(struct ibv_pd *pd) {
  LOCKED;
  return destroy_error(nic_of(pd->context)) ?: REAL(ibv_dealloc_pd)(pd);
}

struct ibv_mr *nic_ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
  LOCKED;
  struct nic *nic = nic_of(pd->context);
  if (nic->removed) return FAIL(EIO);
  if (nic->profile->refuses_atomic_access && access & IBV_ACCESS_REMOTE_ATOMIC) return FAIL(EINVAL);
  if (nic->profile->regions_writable && access & IBV_ACCESS_LOCAL_WRITE) access |= IBV_ACCESS_REMOTE_WRITE;
  return REAL(ibv_reg_mr)(pd, address, length, access);
}

int nic_ibv_dereg_mr(struct ibv_mr *mr) {
  LOCKED;
  return destroy_error(nic_of(mr->context)) ?: REAL(ibv_dereg_mr)(mr);
}
