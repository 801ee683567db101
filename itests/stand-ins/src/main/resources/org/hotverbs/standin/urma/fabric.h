/* What the stand-in keeps behind each handle. One lock guards all of it. */
#include "urma.h"
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define INTERNAL __attribute__((visibility("hidden")))
#define MUST(rule) ((rule) ? (void)0 : misuse(__func__, #rule))
#define LOCKED __attribute__((cleanup(unlock), unused)) int locked = lock()
#define EACH(o, wanted) for (struct object *o = objects; o; o = o->next) if (o->kind == (wanted))

enum { FAIL = 4096, RM = 1, RC = 2, MAX_SGE = 8, MAX_INLINE = 208, MAX_DEPTH = 8192, MAX_EVENTS = 16 };
enum { MAX_SEND = 1 << 20, MAX_READ_WRITE = 1 << 20 };
enum { LOCAL_ONLY = 1, MAY_READ = 2, MAY_WRITE = 4, MAY_ATOMIC = 8 };
enum kind { CONTEXT, JFCE, JFC, JFS, JFR, JETTY, TARGET, TOKEN_ID, SEGMENT, IMPORT };
enum counter { INITS, UNINITS, WORK_REQUESTS, SEND_RECORDS, UNDRAINED_DELETES, LAST_PATH_TYPE, LAST_PRIORITY, NON_PINNED, COUNTERS };

struct piece { u64 addr; u32 len, token_id; };

/* A posted request, copied as the hardware's queue would hold it. */
struct work {
  struct work *next;
  int opcode;
  u32 sequence, flag, count, length, remote_token, peer_token;
  u64 user_ctx, data, compare;
  struct piece local[MAX_SGE], remote;
  struct jetty_id peer;
  u8 inlined[MAX_INLINE];
};

struct object {
  union {
    struct context context;
    struct jfce jfce;
    struct jfc jfc;
    struct jfs jfs;
    struct jfr jfr;
    struct jetty jetty;
    struct target_jetty target;
    struct token_id token_id;
    struct target_seg segment;
    char private_to_the_library[512];
  };
  enum kind kind;
  struct object *next, *owner, *uses[3], *bound;
  int users, unacked;
  struct jetty_id id;
  u32 token;
  struct jfs_cfg send;
  struct work *first, *last;
  u32 posted, retired; /* A slot is free only once a later record has been polled. */
  bool failed, armed, signalled, drained, compact;
  int marker_due;      /* The end marker comes some polls after the stop. */
  struct cr *records;
  u32 head, tail;
  struct async_event events[MAX_EVENTS];
  int event_count;
};

INTERNAL extern struct object *objects;
INTERNAL extern long counters[COUNTERS];
INTERNAL extern bool held;
INTERNAL _Noreturn void misuse(const char *function, const char *rule);
INTERNAL int lock(void);
INTERNAL void unlock(int *unused);
INTERNAL struct object *live(const void *handle, enum kind kind);
INTERNAL void stop(struct object *queue);
INTERNAL void progress(void);
