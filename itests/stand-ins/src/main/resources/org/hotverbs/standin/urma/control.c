/* A liburma for tests: devices and objects. It aborts where the real one would crash, block or leak. */
#include "fabric.h"

#if GENERATION == 2581
#define RJFR long_rjfr
#define RJETTY long_rjetty
#define FLAG flag.bits
#else
#define RJFR rjfr
#define RJETTY rjetty
#define FLAG flag
#endif
#ifndef FEATURES
#define FEATURES (1 << 4)
#endif
#ifndef EXTRA_ATTR_BYTES
#define EXTRA_ATTR_BYTES 0
#endif
#ifndef EXTRA_SEG_BYTES
#define EXTRA_SEG_BYTES 0
#endif

enum { DEVICES = 4 };

struct object *objects;
long counters[COUNTERS];
bool held;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static struct device devices[DEVICES];
static long unplugged;
static u32 last_id = 1024, last_jfr_id, last_sender_id;

void misuse(const char *function, const char *rule) {
  fprintf(stderr, "liburma stand-in: %s needs %s\n", function, rule);
  abort();
}

int lock(void) { return pthread_mutex_lock(&mutex); }

void unlock(int *unused) {
  (void)unused;
  pthread_mutex_unlock(&mutex);
}

struct object *live(const void *handle, enum kind kind) {
  EACH(o, kind) if (o == handle) return o;
  misuse(__func__, "a live handle of the right kind");
}

static void *refuse(int error) {
  errno = error;
  return NULL;
}

static struct object *make(enum kind kind, struct context *context) {
  struct object *o = calloc(1, sizeof *o);
  o->kind = kind;
  if (kind != CONTEXT) {
    o->owner = live(context, CONTEXT);
    o->owner->users++;
    /* udma numbers jfrs apart from jetties and jfses. */
    u32 *last = kind == JFR ? &last_jfr_id : kind == JETTY || kind == JFS ? &last_sender_id : &last_id;
    o->id = (struct jetty_id){o->owner->id.eid, 0, ++*last};
  }
  o->next = objects;
  return objects = o;
}

static void use(struct object *o, int slot, void *handle, enum kind kind) {
  o->uses[slot] = live(handle, kind);
  MUST(o->uses[slot]->owner == o->owner);
  o->uses[slot]->users++;
}

static void forget_events(struct object *o) {
  struct object *context = o->owner;
  int kept = 0;
  eventfd_t one;
  for (int i = 0; i < context->event_count; i++) {
    if (context->events[i].element == (u64)o) eventfd_read(context->context.async_fd, &one);
    else context->events[kept++] = context->events[i];
  }
  context->event_count = kept;
}

/* udma drops a deleted queue's records by their number alone. */
static void purge(struct object *jfc, u32 id) {
  u32 depth = jfc->jfc.jfc_cfg.depth, kept = jfc->head;
  for (u32 i = jfc->head; i != jfc->tail; i++)
    if (jfc->records[i % depth].local_id != id) jfc->records[kept++ % depth] = jfc->records[i % depth];
  jfc->tail = kept;
}

static int destroy(void *handle, enum kind kind) {
  LOCKED;
  struct object *o = live(handle, kind), **link = &objects;
  eventfd_t one;
  MUST(o->users == 0 && o->unacked == 0 && !o->bound);
  if (o->signalled) eventfd_read(o->uses[0]->jfce.fd, &one);
  if (kind == CONTEXT) close(o->context.async_fd);
  if (kind == JFCE) close(o->jfce.fd);
  if ((kind == JETTY || kind == JFS) && o->posted && (o->first || !o->drained)) counters[UNDRAINED_DELETES]++;
  if (kind == JFR && held) held = false, progress();
  if (kind == JETTY || kind == JFS || kind == JFR) purge(o->uses[0], o->id.id);
  if (kind == JETTY) purge(o->uses[1]->uses[0], o->id.id);
  for (int i = 0; i < 3; i++) if (o->uses[i]) o->uses[i]->users--;
  if (o->owner) {
    o->owner->users--;
    forget_events(o);
  }
  for (struct work *w; (w = o->first); free(w)) o->first = w->next;
  while (*link != o) link = &(*link)->next;
  *link = o->next;
  free(o->records);
  memset(o, 0xdd, sizeof *o);
  free(o);
  progress();
  return 0;
}

int urma_init(void *attr) {
  LOCKED;
  (void)attr;
  if (started) return EEXIST;
  started = true;
  counters[INITS]++;
  return 0;
}

int urma_uninit(void) {
  LOCKED;
  MUST(started && !objects);
  started = false;
  memset(devices, 0, sizeof devices);
  counters[UNINITS]++;
  return 0;
}

/* The devices are udma0 to udma3. */
struct device *urma_get_device_by_name(char *name) {
  LOCKED;
  MUST(started);
  EACH(o, CONTEXT) MUST(!(unplugged >> (o->context.dev->name[4] - '0') & 1));
  if (strlen(name) != 5 || strncmp(name, "udma", 4) || name[4] < '0' || name[4] >= '0' + DEVICES) return refuse(ENODEV);
  struct device *device = &devices[name[4] - '0'];
  strcpy(device->name, name);
  return device;
}

int urma_query_device(struct device *device, struct device_attr *attr) {
  MUST(device->name[0]);
  memset(attr, 0, sizeof *attr + EXTRA_ATTR_BYTES);
  attr->dev_cap = (struct device_cap){
      .feature = FEATURES, .max_jfc_depth = 1 << 16, .max_jfs_depth = MAX_DEPTH, .max_jfr_depth = MAX_DEPTH,
      .max_jfs_inline_len = MAX_INLINE, .max_jfs_sge = 13, .max_jfs_rsge = 1, .max_jfr_sge = MAX_SGE,
      .max_msg_size = MAX_SEND, .max_read_size = MAX_READ_WRITE, .max_write_size = MAX_READ_WRITE,
      .atomic_feat = 1 | 4, .trans_mode = RM | RC};
  attr->port_cnt = 1;
#if GENERATION == 2606 || GENERATION == 2581
  /* Priorities 2 to 11 are for reliable paths, and the later ones for compact ones. */
  for (int i = 2; i < 16; i++) attr->dev_cap.priority_info[i][1] = i < 12 ? 1 : 2;
#endif
  return 0;
}

static struct eid eid_of(struct device *device, u32 index) {
  return (struct eid){{0xfd, [13] = device->name[4] - '0', [15] = index}};
}

/* The table is sparse, so that a position is no index. */
struct eid_info *urma_get_eid_list(struct device *device, u32 *count) {
  struct eid_info *list = calloc(*count = 2, sizeof *list);
  for (u32 i = 0; i < 2; i++) list[i] = (struct eid_info){eid_of(device, 2 + 3 * i), 2 + 3 * i};
  return list;
}

void urma_free_eid_list(struct eid_info *list) { free(list); }

struct context *urma_create_context(struct device *device, u32 index) {
  LOCKED;
  MUST(started && device->name[0]);
  if (index != 2 && index != 5) return refuse(EIO);
  struct object *o = make(CONTEXT, NULL);
  o->context = (struct context){device, NULL, -1, eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC)};
  o->id.eid = eid_of(device, index);
  return &o->context;
}

struct jfce *urma_create_jfce(struct context *context) {
  LOCKED;
  struct object *o = make(JFCE, context);
  o->jfce = (struct jfce){context, eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC)};
  return &o->jfce;
}

struct jfc *urma_create_jfc(struct context *context, struct jfc_cfg *cfg) {
  LOCKED;
  if (cfg->depth == 0 || cfg->depth > 1 << 16) return refuse(EINVAL);
  struct object *o = make(JFC, context);
  if (cfg->jfce) use(o, 0, cfg->jfce, JFCE);
  o->jfc = (struct jfc){context, o->id, *cfg};
  o->records = calloc(cfg->depth, sizeof *o->records);
  return &o->jfc;
}

/* From 26.06 on, the library writes the mode's order type into its caller's struct. */
static void default_order(u32 *flag, int shift, int mode) {
  u32 order = mode == RM ? 2 : 3, given = *flag >> shift & 0xff;
  MUST((mode == RM || mode == RC) && (given == 0 || given == order));
  if (GENERATION == 2606) *flag |= order << shift;
}

struct jfr *urma_create_jfr(struct context *context, struct jfr_cfg *cfg) {
  LOCKED;
  if (cfg->depth == 0 || cfg->depth > MAX_DEPTH || cfg->max_sge > MAX_SGE) return refuse(EINVAL);
  MUST(cfg->min_rnr_timer < 32 && (cfg->flag & 7) == 1);
  default_order(&cfg->flag, 5, cfg->trans_mode);
  struct object *o = make(JFR, context);
  use(o, 0, cfg->jfc, JFC);
  o->jfr = (struct jfr){context, o->id, *cfg};
  o->token = cfg->token_value;
  return &o->jfr;
}

static struct object *make_sender(enum kind kind, struct context *context, struct jfs_cfg *cfg) {
  if (cfg->depth == 0 || cfg->depth > MAX_DEPTH || cfg->max_sge > MAX_SGE || cfg->max_inline_data > MAX_INLINE) return refuse(EINVAL);
  MUST(cfg->max_rsge == 1 && cfg->priority < 16 && cfg->rnr_retry < 8 && cfg->err_timeout < 32);
  default_order(&cfg->flag, 3, cfg->trans_mode);
  struct object *o = make(kind, context);
  use(o, 0, cfg->jfc, JFC);
  o->send = *cfg;
  counters[LAST_PRIORITY] = cfg->priority;
  return o;
}

struct jfs *urma_create_jfs(struct context *context, struct jfs_cfg *cfg) {
  LOCKED;
  MUST(cfg->trans_mode == RM);
  struct object *o = make_sender(JFS, context, cfg);
  if (o) o->jfs = (struct jfs){context, o->id, *cfg};
  return (struct jfs *)o;
}

struct jetty *urma_create_jetty(struct context *context, struct jetty_cfg *cfg) {
  LOCKED;
  MUST(cfg->flag == 1 && live(cfg->shared_jfr, JFR)->jfr.jfr_cfg.trans_mode == cfg->jfs_cfg.trans_mode);
  EACH(other, JETTY) if (other->id.id == cfg->id) return refuse(EEXIST);
  struct object *o = make_sender(JETTY, context, &cfg->jfs_cfg);
  if (!o) return NULL;
  use(o, 1, cfg->shared_jfr, JFR);
  if (cfg->id) o->id.id = cfg->id;
  o->jetty = (struct jetty){context, o->id, NULL, *cfg};
  return &o->jetty;
}

static int modify(void *handle, enum kind kind, bool to_error) {
  LOCKED;
  MUST(to_error);
  stop(live(handle, kind));
  progress();
  return 0;
}

int urma_modify_jfs(struct jfs *jfs, struct jfs_attr *attr) { return modify(jfs, JFS, attr->mask == 1 && attr->state == 3); }
int urma_modify_jfr(struct jfr *jfr, struct jetty_attr *attr) { return modify(jfr, JFR, attr->mask == 2 && attr->state == 2); }
int urma_modify_jetty(struct jetty *jetty, struct jetty_attr *attr) { return modify(jetty, JETTY, attr->mask == 2 && attr->state == 3); }

static struct target_jetty *import(struct context *context, struct jetty_id id, int mode, int type, u32 *flag, int path, u32 *token) {
  LOCKED;
  MUST(token && (*flag & 7) == 1 && !(*flag >> 13 & 1) && (path == 0 || path == 1));
  default_order(flag, 3, mode);
  struct object *o = make(TARGET, context);
  o->target = (struct target_jetty){context, id, 0, mode, 0, type, *flag};
  o->token = *token;
  counters[LAST_PATH_TYPE] = o->compact = path;
  return &o->target;
}

struct target_jetty *urma_import_jfr(struct context *context, struct RJFR *remote, u32 *token) {
  return import(context, remote->jfr_id, remote->trans_mode, 0, &remote->FLAG, remote->tp_type, token);
}

struct target_jetty *urma_import_jetty(struct context *context, struct RJETTY *remote, u32 *token) {
  MUST(remote->type == 1);
  return import(context, remote->jetty_id, remote->trans_mode, 1, &remote->FLAG, remote->tp_type, token);
}

int urma_bind_jetty(struct jetty *jetty, struct target_jetty *target) {
  LOCKED;
  struct object *o = live(jetty, JETTY);
  if (o->send.trans_mode != RC || live(target, TARGET)->target.trans_mode != RC) return EPERM;
  if ((o->send.flag ^ target->flag) >> 3 & 0xff) return EPERM; /* The order types differ. */
#if GENERATION == 2606 || GENERATION == 2581
  if (o->send.priority < 2 || (o->send.priority >= 12) != live(target, TARGET)->compact) return EINVAL;
#endif
  if (o->bound) return jetty->remote_jetty == target ? 0 : EEXIST;
  o->bound = live(target, TARGET);
  o->bound->users++;
  jetty->remote_jetty = target;
  progress();
  return 0;
}

int urma_unbind_jetty(struct jetty *jetty) {
  LOCKED;
  struct object *o = live(jetty, JETTY);
  MUST(o->bound);
  o->bound->users--;
  o->bound = NULL;
  jetty->remote_jetty = NULL;
  return 0;
}

#if GENERATION != 2023
struct token_id *urma_alloc_token_id(struct context *context) {
  LOCKED;
  struct object *o = make(TOKEN_ID, context);
  o->token_id = (struct token_id){context, o->id.id};
  return &o->token_id;
}
#endif

struct target_seg *urma_register_seg(struct context *context, struct seg_cfg *cfg) {
  LOCKED;
  u32 access = cfg->flag >> 5 & 0x3f;
  MUST(access == 1 || access == 2 || access == 6 || access == 14);
  MUST(cfg->va && cfg->len && (cfg->va | cfg->len) % getpagesize() == 0);
  MUST((cfg->flag >> 13 & 1) == (cfg->token_id != NULL) && (cfg->flag & 7) <= 1);
  MUST(!(cfg->flag >> 11 & 1) || FEATURES >> 4 & 1);
  struct object *o = make(SEGMENT, context);
  if (cfg->token_id) use(o, 0, cfg->token_id, TOKEN_ID);
  o->segment = (struct target_seg){{.len = cfg->len, .attr = cfg->flag, .token_id = cfg->token_id ? cfg->token_id->token_id : o->id.id}, 0, 0, context, cfg->token_id};
  o->segment.seg.va = cfg->va;
  memcpy(o->segment.seg.eid, &o->id.eid, 16);
  o->token = cfg->token_value;
  counters[NON_PINNED] += cfg->flag >> 11 & 1;
  return &o->segment;
}

struct target_seg *urma_import_seg(struct context *context, struct seg *seg, u32 *token, u64 address, u32 flag) {
  LOCKED;
  MUST(token && !address && !(flag >> 7) && !(seg->attr >> 14 & 1));
  struct object *o = make(IMPORT, context);
  o->segment = (struct target_seg){*seg, 0, 0, context, NULL};
  o->token = *token;
  return &o->segment;
}

int urma_delete_context(void *handle) { return destroy(handle, CONTEXT); }
int urma_delete_jfce(void *handle) { return destroy(handle, JFCE); }
int urma_delete_jfc(void *handle) { return destroy(handle, JFC); }
int urma_delete_jfs(void *handle) { return destroy(handle, JFS); }
int urma_delete_jfr(void *handle) { return destroy(handle, JFR); }
int urma_delete_jetty(void *handle) { return destroy(handle, JETTY); }
int urma_unimport_jfr(void *handle) { return destroy(handle, TARGET); }
int urma_unimport_jetty(void *handle) { return destroy(handle, TARGET); }
int urma_free_token_id(void *handle) { return destroy(handle, TOKEN_ID); }
int urma_unregister_seg(void *handle) { return destroy(handle, SEGMENT); }
int urma_unimport_seg(void *handle) { return destroy(handle, IMPORT); }

/* Blocks, as the real one does, unless the descriptor was made non-blocking. */
int urma_get_async_event(struct context *context, struct async_event *event) {
  LOCKED;
  struct object *o = live(context, CONTEXT);
  eventfd_t one;
  if (eventfd_read(context->async_fd, &one)) return FAIL;
  *event = o->events[0];
  memmove(o->events, o->events + 1, --o->event_count * sizeof *event);
  if (event->event_type >= 11) return FAIL;
  ((struct object *)event->priv)->unacked++;
  return 0;
}

void urma_ack_async_event(struct async_event *event) {
  LOCKED;
  MUST(((struct object *)event->priv)->unacked-- > 0);
}

/* Symbols by which a generation is known. */
#if GENERATION == 2606
void urma_get_rjetty(void) { MUST(false); }
void urma_put_seg_ctx(struct seg *seg) { free(seg); }

int urma_get_seg_ctx(struct target_seg *segment, struct seg **copy, u32 *size) {
  *copy = calloc(1, *size = sizeof **copy + EXTRA_SEG_BYTES);
  **copy = segment->seg;
  return 0;
}
#endif
#if GENERATION >= 2581
void urma_alloc_jfc(void) { MUST(false); }
#endif
#if GENERATION >= 2512
void urma_import_jetty_ex(void) { MUST(false); }
#endif

/* For tests. */
long standin_counter(long which) {
  LOCKED;
  return counters[which];
}

long standin_objects(long kind) {
  LOCKED;
  long count = 0;
  for (struct object *o = objects; o; o = o->next) count += kind < 0 || o->kind == kind;
  return count;
}

/* Sets the numbers of the next jfr and of the next sender, beyond all that were given. */
void standin_skip_numbers(long for_jfr, long for_sender) {
  LOCKED;
  u32 base = last_jfr_id > last_sender_id ? last_jfr_id : last_sender_id;
  last_jfr_id = base + for_jfr;
  last_sender_id = base + for_sender;
}

/* Holds all traffic back until it is let go, or until the moment at which a jfr is deleted. */
void standin_hold(long on) {
  LOCKED;
  held = on;
  progress();
}

/* Takes a mask of the devices that have left sysfs. */
void standin_unplug(long mask) {
  LOCKED;
  unplugged = mask;
}

/* Raises an event for the newest object of a kind; a queue also stops. */
void standin_raise(long type, long kind) {
  LOCKED;
  EACH(o, kind) {
    struct object *context = o->owner ? o->owner : o;
    MUST(context->event_count < MAX_EVENTS);
    context->events[context->event_count++] = (struct async_event){&context->context, o->owner ? (u64)o : 0, type, o};
    if (kind == JETTY || kind == JFS || kind == JFR) stop(o);
    eventfd_write(context->context.async_fd, 1);
    return;
  }
}
