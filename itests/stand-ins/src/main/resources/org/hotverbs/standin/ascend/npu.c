/*
 * What lies under rdma_lite: the HAL that maps device memory, the runtime's doorbell, and a NIC that
 * reads WQEs, moves the bytes and writes CQEs. Like the library, it makes up no flush completions.
 */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "npu.h"

typedef uint32_t u32;
typedef uint64_t u64;

enum { QUEUES = 4096, REGIONS = 4096, FOREVER = 7, PENDING = -1 };
enum { SEND = 0x00, SEND_IMM = 0x02, WRITE_IMM = 0x04, READ = 0x05, REDUCE = 0x14, REDUCE_NOTIFY = 0x15 };
enum { OK = 0, LENGTH = 0x01, PROTECTION = 0x04, INVALID = 0x12, ACCESS = 0x13, OPERATION = 0x14, RETRIES = 0x15, RNR = 0x16 };

struct segment { u32 length, key; u64 address; };
struct queue { struct shape shape; u32 number, peer, rnr_retries, head, tail, received, completed[2]; int live, halted, doorbell_queued; };
struct region { u32 key, rights; u64 address, length; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t retrier_started = PTHREAD_ONCE_INIT;
static struct queue queues[QUEUES];
static struct region regions[REGIONS];
static u32 keys_made, queues_used;
static long mappings, doorbells;
static u64 last_doorbell;
static int doorbell_error;

static void *host(u64 device) { return (void *)(device - DEVICE_OFFSET); }

/* The control plane of the tests registers the host's addresses as they are. */
static char *bytes_at(u64 address) { return address >= DEVICE_OFFSET ? host(address) : (void *)address; }

int drvDeviceGetIndexByPhyId(u32 physical, u32 *logical) { *logical = physical + 1; return 0; }

int halHostRegister(void *device, u64 bytes, u32 flag, u32 logical, void **mapped) {
  if (flag == 0) return MUST(logical == HAL_ID), cann_map_host(device, bytes, mapped);
  MUST(flag == 0x40004 && logical && bytes && (u64)device % 4096 == 0);
  *mapped = host((u64)device);
  __atomic_add_fetch(&mappings, 1, __ATOMIC_SEQ_CST);
  return 0;
}

int halHostUnregisterEx(void *device, u32 logical, u32 flag) {
  if (flag == 0) return MUST(logical == HAL_ID), cann_unmap_host(device);
  MUST(flag == 0x40004 && logical && (u64)device >= DEVICE_OFFSET);
  __atomic_sub_fetch(&mappings, 1, __ATOMIC_SEQ_CST);
  return 0;
}

static int allows(u32 key, u64 address, u64 length, u32 rights) {
  struct region *r = &regions[key % REGIONS];
  return length == 0 || (key && r->key == key && (r->rights & rights) == rights && length <= r->length && address - r->address <= r->length - length);
}

static int allows_all(struct segment *list, u32 count, u32 rights) {
  for (u32 i = 0; i < count; i++) if (!allows(list[i].key, list[i].address, list[i].length, rights)) return 0;
  return 1;
}

static void complete(struct queue *q, int received, u32 opcode, u32 status, u32 index, u32 immediate, u32 length) {
  struct completions cq = q->shape.cq[received];
  u32 number = q->completed[received]++, *cqe = (u32 *)host(cq.ring) + 8 * (number % cq.entries);
  cqe[1] = immediate;
  cqe[3] = q->number;
  cqe[4] = length;
  __atomic_store_n(cqe, opcode | received << 6 | !(number & cq.entries) << 7 | status << 8 | index << 16, __ATOMIC_RELEASE);
  q->halted |= status != OK;
}

static void copy(struct segment *to, struct segment *from, u32 length) {
  for (u32 read = 0, written = 0, piece; length; length -= piece, read += piece, written += piece) {
    while (read == from->length) from++, read = 0;
    while (written == to->length) to++, written = 0;
    piece = from->length - read < to->length - written ? from->length - read : to->length - written;
    memmove(bytes_at(to->address) + written, bytes_at(from->address) + read, piece);
  }
}

/* Only 32-bit integers are modelled. */
static int reduce(u32 how, struct segment *to, struct segment *from, u32 length) {
  if ((how >> 24 & 15) != 2) return OPERATION;
  int32_t *theirs = (int32_t *)bytes_at(to->address), *ours = malloc(length + 1);
  copy(&(struct segment){length, 0, (u64)ours}, from, length);
  for (u32 i = 0, op = how >> 28 & 7; i < length / 4; i++) {
    theirs[i] = op == 2 ? theirs[i] + ours[i] : (op == 0) == (ours[i] > theirs[i]) ? ours[i] : theirs[i];
  }
  free(ours);
  return OK;
}

static int fill_receive(struct queue *peer, u32 *wqe, u32 opcode) {
  struct shape *s = &peer->shape;
  struct segment *into = (struct segment *)host(s->receives) + peer->received % s->receive_slots * s->receive_segments;
  u64 room = 0;
  u32 count = 0;
  for (; count < s->receive_segments && into[count].length; count++) room += into[count].length;
  u32 status = opcode == WRITE_IMM ? OK : room < wqe[1] ? LENGTH : allows_all(into, count, LOCAL_WRITE) ? OK : PROTECTION;
  if (status == OK && opcode != WRITE_IMM) copy(into, (struct segment *)(wqe + 8), wqe[1]);
  complete(peer, 1, opcode == WRITE_IMM ? 0 : opcode == SEND ? 1 : 2, status, peer->received++ % s->receive_slots, wqe[2], wqe[1]);
  return status == OK ? OK : status == LENGTH ? INVALID : OPERATION;
}

static int execute(struct queue *q, u32 *wqe) {
  struct queue *peer = &queues[q->peer % QUEUES];
  struct segment *local = (struct segment *)(wqe + 8), remote = {wqe[1], wqe[5], wqe[6] | (u64)wqe[7] << 32};
  u32 opcode = wqe[0] & 31;
  int sends = opcode == SEND || opcode == SEND_IMM, uses_receive = sends || opcode == WRITE_IMM;
  if (!peer->live || peer->number != q->peer || peer->halted) return RETRIES;
  if (peer->peer != q->number) return PENDING;
  if (!allows_all(local, wqe[3] >> 24, opcode == READ ? LOCAL_WRITE : 0)) return PROTECTION;
  if (!sends && !allows(remote.key, remote.address, remote.length, opcode == READ ? REMOTE_READ : REMOTE_WRITE)) return ACCESS;
  if (uses_receive && __atomic_load_n((u32 *)host(peer->shape.receive_doorbell), __ATOMIC_ACQUIRE) == (peer->received & 0xffff)) {
    return q->rnr_retries == FOREVER ? PENDING : RNR;
  }
  if (opcode == REDUCE || opcode == REDUCE_NOTIFY) return reduce(wqe[4], &remote, local, wqe[1]);
  if (opcode == READ) copy(local, &remote, wqe[1]); else if (!sends) copy(&remote, local, wqe[1]);
  return uses_receive ? fill_receive(peer, wqe, opcode) : OK;
}

static void work(struct queue *q) {
  for (u32 slots = q->shape.send_slots; q->live && !q->halted && q->tail % (2 * slots) != q->head; q->tail++) {
    u32 *wqe = (u32 *)host(q->shape.sends) + 16 * (q->tail % slots);
    MUST(q->peer && (wqe[0] >> 7 & 1) == !(q->tail & slots));
    int status = execute(q, wqe);
    if (status == PENDING) return;
    if (status != OK || wqe[0] & 1 << 8) complete(q, 0, wqe[0] & 31, status, q->tail % slots, 0, wqe[1]);
  }
}

static void *retry_pending(void *unused) {
  for (;; usleep(500)) {
    pthread_mutex_lock(&lock);
    for (u32 i = 0; i < queues_used; i++) work(&queues[i]);
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

static void start_retrier(void) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, retry_pending, NULL) == 0);
}

static struct queue *enter(u32 number) {
  pthread_mutex_lock(&lock);
  MUST(queues[number % QUEUES].live && queues[number % QUEUES].number == number);
  return &queues[number % QUEUES];
}

static int leave(void) { return pthread_mutex_unlock(&lock); }

int rtRDMADBSend(u32 index, u64 value, void *stream) {
  int error = __atomic_exchange_n(&doorbell_error, 0, __ATOMIC_SEQ_CST);
  if (error || (error = cann_check_stream(stream))) return error;
  struct queue *q = enter(value & 0xffffff);
  MUST(index == q->number + 1000);
  q->doorbell_queued = 1;
  q->head = value >> 32 & 0xffff;
  last_doorbell = value;
  doorbells++;
  work(q);
  return leave();
}

/* The rest is what the control planes call. */

/* A doorbell acts at once here, but on an NPU it may be on its stream until that is drained. */
int npu_has_doorbell_queued(u32 number) {
  int queued = enter(number)->doorbell_queued;
  leave();
  return queued;
}

void npu_drain_stream(void) {
  pthread_mutex_lock(&lock);
  for (u32 i = 0; i < queues_used; i++) queues[i].doorbell_queued = 0;
  leave();
}

int npu_is_registered(u64 address, u64 length) {
  int found = 0;
  pthread_mutex_lock(&lock);
  for (struct region *r = regions; r < regions + REGIONS; r++) found |= r->key && r->address >= address && r->address < address + length;
  leave();
  return found;
}

u64 npu_allocate(u64 bytes) { return (u64)memset(aligned_alloc(bytes, bytes), 0, bytes) + DEVICE_OFFSET; }

void npu_free(u64 device) { free(host(device)); }

void *npu_host_address(u64 device) { return host(device); }

long npu_mappings(void) { return __atomic_load_n(&mappings, __ATOMIC_SEQ_CST); }

void npu_fail_next_doorbell(int error) { doorbell_error = error; }

long npu_doorbells(void) { return doorbells; }

u64 npu_last_doorbell(void) { return last_doorbell; }

int npu_create(u32 number, struct shape *shape) {
  pthread_once(&retrier_started, start_retrier);
  pthread_mutex_lock(&lock);
  int free_place = !queues[number % QUEUES].live;
  if (free_place) queues[number % QUEUES] = (struct queue){.shape = *shape, .number = number, .live = 1};
  if (queues_used <= number % QUEUES) queues_used = number % QUEUES + 1;
  leave();
  return free_place;
}

int npu_connect(u32 number, u32 peer, u32 rnr_retries) {
  struct queue *q = enter(number);
  q->peer = peer;
  q->rnr_retries = rnr_retries;
  return leave();
}

int npu_halt(u32 number) { enter(number)->halted = 1; return leave(); }

int npu_destroy(u32 number) { enter(number)->live = 0; return leave(); }

int npu_reset(u32 number) {
  struct queue *q = enter(number);
  MUST(q->halted);
  q->peer = q->head = q->tail = q->received = q->halted = *(u32 *)host(q->shape.receive_doorbell) = 0;
  return leave();
}

u32 npu_register(u64 address, u64 length, u32 rights) {
  pthread_mutex_lock(&lock);
  u32 key = ++keys_made;
  while (regions[key % REGIONS].key) key = ++keys_made;
  regions[key % REGIONS] = (struct region){key, rights, address, length};
  leave();
  return key;
}

int npu_deregister(u32 key) {
  pthread_mutex_lock(&lock);
  MUST(regions[key % REGIONS].key == key);
  regions[key % REGIONS].key = 0;
  return leave();
}
