/* ACL, the runtime's contexts and its service, and the memory that the NPU can reach. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "npu.h"

enum { REPEATED_INIT = 100002, BAD_PARAMETER = 100000, NO_CONTEXT = 107002, OTHER_CONTEXT = 107003, NO_MEMORY = 207001 };

struct range { struct range *next; char *host; uint64_t length; int is_the_hosts; };

int npu_conditions[CONDITIONS];
static __thread uint64_t current;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct range *ranges;
static int started, users, streams, service;

static int lacks_context(void) { return !current ? NO_CONTEXT : current != CONTEXT ? OTHER_CONTEXT : 0; }

int cann_check_stream(void *stream) {
  MUST((uint64_t)stream == PLAIN_STREAM || (uint64_t)stream == STREAM);
  return (uint64_t)stream == STREAM ? lacks_context() : 0;
}

int rtCtxGetCurrent(uint64_t *context) { return current ? (*context = current, 0) : NO_CONTEXT; }

int rtCtxSetCurrent(uint64_t context) { return context ? (current = context, 0) : BAD_PARAMETER; }

int aclInit(const char *settings) { return settings || started++ ? REPEATED_INIT : 0; }

int aclrtGetDeviceCount(uint32_t *count) { return *count = 2, 0; }

int rtGetDeviceInfo(uint32_t id, int module, int info, int64_t *value) {
  MUST(started && id < 2 && module == 6 && info == 9);
  return *value = id == ACL_ID ? 0xc1 << 8 : 0x81 << 8, 0;
}

int aclrtSetDevice(int id) {
  MUST(id == ACL_ID);
  users++;
  return rtCtxSetCurrent(CONTEXT);
}

int aclrtResetDevice(int id) {
  MUST(id == ACL_ID && users > 0);
  if (--users == 0) MUST(!streams && !ranges);
  return 0;
}

int aclrtGetPhyDevIdByLogicDevId(int id, int *physical) { return *physical = id == ACL_ID ? PHYSICAL_ID : 0, 0; }

int aclrtCreateStream(uint64_t *stream) {
  MUST(!lacks_context());
  streams++;
  return *stream = STREAM, 0;
}

int aclrtDestroyStream(uint64_t stream) {
  MUST(!lacks_context() && stream == STREAM && streams-- > 0);
  return 0;
}

int aclrtSynchronizeStream(uint64_t stream) {
  MUST(!lacks_context() && stream == STREAM);
  npu_drain_stream();
  return 0;
}

struct service_arguments { struct { const char *text; uint64_t length; } *list; uint64_t count; };

int rtOpenNetService(struct service_arguments *arguments) {
  MUST(!lacks_context() && arguments->count == 1 && arguments->list->length == 12);
  MUST(!memcmp(arguments->list->text, "--hdcType=18", 12));
  service = 1;
  return 0;
}

int rtCloseNetService(void) {
  MUST(!lacks_context() && service && !npu_conditions[HCCL]);
  service = 0;
  return 0;
}

int cann_service_is_open(void) { return service; }

static int add(char *host, uint64_t length, int is_the_hosts) {
  pthread_mutex_lock(&lock);
  int overlaps = 0;
  for (struct range *r = ranges; r; r = r->next) overlaps |= host < r->host + r->length && r->host < host + length;
  if (!overlaps) {
    struct range *made = malloc(sizeof *made);
    *made = (struct range){ranges, host, length, is_the_hosts};
    ranges = made;
  }
  pthread_mutex_unlock(&lock);
  return overlaps;
}

static void drop(char *host, int is_the_hosts) {
  pthread_mutex_lock(&lock);
  struct range **link = &ranges, *r;
  while ((r = *link) && r->host != host) link = &r->next;
  MUST(r && r->is_the_hosts == is_the_hosts && !npu_is_registered((uint64_t)host + DEVICE_OFFSET, r->length));
  *link = r->next;
  free(r);
  pthread_mutex_unlock(&lock);
}

int cann_knows(uint64_t device, uint64_t length) {
  char *host = (char *)(device - DEVICE_OFFSET);
  int known = 0;
  pthread_mutex_lock(&lock);
  for (struct range *r = ranges; r; r = r->next) known |= host >= r->host && host + length <= r->host + r->length;
  pthread_mutex_unlock(&lock);
  return device >= DEVICE_OFFSET && known;
}

int cann_map_host(void *address, uint64_t bytes, void **device) {
  if (npu_conditions[OLD_KERNEL] || (uint64_t)address % getpagesize() || add(address, bytes, 1)) return 3;
  return *device = (char *)address + DEVICE_OFFSET, 0;
}

int cann_unmap_host(void *address) { return drop(address, 1), 0; }

int aclrtMalloc(uint64_t *device, uint64_t bytes, int policy) {
  MUST(!lacks_context() && bytes && policy == 0);
  if (bytes > 1ull << 30) return NO_MEMORY;
  char *memory = memset(malloc(bytes), 0xdd, bytes);
  add(memory, bytes, 0);
  return *device = (uint64_t)memory + DEVICE_OFFSET, 0;
}

int aclrtFree(uint64_t device) {
  MUST(!lacks_context());
  drop((char *)(device - DEVICE_OFFSET), 0);
  free((void *)(device - DEVICE_OFFSET));
  return 0;
}

int aclrtMemset(uint64_t device, uint64_t room, int value, uint64_t bytes) {
  MUST(!lacks_context() && bytes <= room && cann_knows(device, bytes));
  memset((void *)(device - DEVICE_OFFSET), value, bytes);
  return 0;
}

int aclrtMemcpy(uint64_t to, uint64_t room, uint64_t from, uint64_t bytes, int kind) {
  MUST(!lacks_context() && bytes <= room && (kind == 1 || kind == 2) && cann_knows(kind == 1 ? to : from, bytes));
  memcpy((void *)(to - (kind == 1 ? DEVICE_OFFSET : 0)), (void *)(from - (kind == 2 ? DEVICE_OFFSET : 0)), bytes);
  return 0;
}

/* For tests. */

void npu_set(int condition, int value) { npu_conditions[condition] = value; }

int npu_get(int condition) { return npu_conditions[condition]; }

uint64_t npu_current_context(void) { return current; }

void npu_make_current(uint64_t context) { current = context; }

/* Counts what is still open: the NPU, streams, the service, and memory. */
long npu_open_things(void) {
  long count = users + streams + (service && !npu_conditions[HCCL]);
  for (struct range *r = ranges; r; r = r->next) count++;
  return count;
}
