/* What the parts of the stand-in for an NPU know of each other. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(holds) ((holds) ? (void)0 : (fprintf(stderr, "%s misused: %s\n", __func__, #holds), abort()))

/* Device addresses are this far above the host's, so that using one unmapped crashes. */
#define DEVICE_OFFSET (1ull << 50)

/* One NPU has three numbers. ACL also lists another, as 0. */
enum { ACL_ID = 1, PHYSICAL_ID = 3, HAL_ID = PHYSICAL_ID + 1 };

/* The first stream needs no context. */
enum { PLAIN_STREAM = 0x57, STREAM = 0x58, CONTEXT = 0xc0 };

enum { LOCAL_WRITE = 1, REMOTE_READ = 2, REMOTE_WRITE = 4 };

/* What tests can change, as AscendStandIn.Condition numbers it. All are 0 at first. */
enum condition { PORT_DOWN, NO_LITE, NO_ADDRESS, OLD_SERVICE, OLD_KERNEL, HCCL, BUSY_CALLS, PATH_MTU, BEFORE_9_2, READ_DEPTH, CONDITIONS };
extern int npu_conditions[CONDITIONS];

struct completions { uint64_t ring, entries; };
/* As the control plane passes it. */
struct shape { uint64_t sends, send_slots, receives, receive_slots, receive_segments, receive_doorbell; struct completions cq[2]; };

uint64_t npu_allocate(uint64_t bytes);
void npu_free(uint64_t device);
int npu_create(uint32_t number, struct shape *shape);
int npu_connect(uint32_t number, uint32_t peer, uint32_t rnr_retries);
int npu_halt(uint32_t number);
int npu_destroy(uint32_t number);
uint32_t npu_register(uint64_t address, uint64_t length, uint32_t rights);
int npu_deregister(uint32_t key);
int npu_is_registered(uint64_t address, uint64_t length);
int npu_has_doorbell_queued(uint32_t number);
void npu_drain_stream(void);

int cann_check_stream(void *stream);
int cann_map_host(void *address, uint64_t bytes, void **device);
int cann_unmap_host(void *address);
int cann_knows(uint64_t device, uint64_t length);
int cann_service_is_open(void);
