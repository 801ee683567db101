/* A liburma for tests: the data path. Requests are carried out during calls, within this process. */
#include "fabric.h"

enum { WRITE = 0, WRITE_IMM = 1, READ = 0x10, CAS = 0x20, FADD = 0x22, SEND = 0x40, SEND_IMM = 0x41 };
enum { WAITING = -1, LOC_LEN = 2, LOC_ACCESS = 4, REM_OPERATION = 7, REM_ACCESS = 8, ACK_TIMEOUT = 9, RNR = 10, FLUSH_DONE = 13, UNHANDLED = 14 };
enum { COMPLETE = 1 << 5, INLINE = 1 << 6 };

static bool same(struct jetty_id a, struct jetty_id b) { return a.id == b.id && !memcmp(&a.eid, &b.eid, sizeof a.eid); }

static void signal_jfc(struct object *jfc) {
  if (jfc->armed && !jfc->signalled) {
    jfc->signalled = true;
    eventfd_write(jfc->uses[0]->jfce.fd, 1);
  }
  jfc->armed = false;
}

/* Fields that mean nothing hold what would mislead most. */
static struct cr record_of(struct object *queue, int status, u64 user_ctx, bool receive) {
  return (struct cr){.status = status, .user_ctx = user_ctx, .opcode = 3, .imm_data = 0xbad,
                     .flag = receive | (queue->kind == JETTY) << 1, .local_id = queue->id.id};
}

static void complete(struct object *jfc, struct cr record) {
  MUST(jfc->tail - jfc->head < jfc->jfc.jfc_cfg.depth);
  jfc->records[jfc->tail++ % jfc->jfc.jfc_cfg.depth] = record;
  signal_jfc(jfc);
}

void stop(struct object *queue) {
  if (!queue->failed && queue->kind != JFR) queue->marker_due = 2;
  queue->failed = true;
}

static void append(struct object *queue, struct work *w) {
  *(queue->first ? &queue->last->next : &queue->first) = w;
  queue->last = w;
}

static void pop(struct object *queue) {
  struct work *w = queue->first;
  queue->first = w->next;
  free(w);
}

static struct object *covering(struct piece piece) {
  EACH(o, SEGMENT) {
    struct seg *seg = &o->segment.seg;
    if (seg->token_id == piece.token_id && piece.addr >= seg->va && piece.addr + piece.len <= seg->va + seg->len) return o;
  }
  return NULL;
}

static bool registered(struct work *w) {
  for (u32 i = 0; i < w->count; i++) if (!covering(w->local[i])) return false;
  return true;
}

static void gather(struct work *w, u8 *to) {
  if (w->flag & INLINE) memcpy(to, w->inlined, w->length);
  else for (u32 i = 0; i < w->count; to += w->local[i++].len) memmove(to, (void *)w->local[i].addr, w->local[i].len);
}

static void scatter(struct work *w, const u8 *from, u32 left) {
  for (u32 i = 0; left; i++) {
    u32 part = left < w->local[i].len ? left : w->local[i].len;
    memmove((void *)w->local[i].addr, from, part);
    from += part;
    left -= part;
  }
}

static int access_memory(struct work *w) {
  struct object *segment = covering(w->remote);
  u32 right = w->opcode == READ ? MAY_READ : w->opcode >= CAS ? MAY_ATOMIC : MAY_WRITE;
  if (!segment || segment->token != w->remote_token || !(segment->segment.seg.attr >> 5 & right)) return REM_ACCESS;
  u64 *word = (u64 *)w->remote.addr, old = w->compare;
  if (w->opcode == CAS) __atomic_compare_exchange_n(word, &old, w->data, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  if (w->opcode == FADD) old = __atomic_fetch_add(word, w->data, __ATOMIC_SEQ_CST);
  if (right == MAY_WRITE) gather(w, (u8 *)word);
  else scatter(w, right == MAY_READ ? (u8 *)word : (u8 *)&old, w->length);
  return 0;
}

static int deliver(struct work *w, struct object *peer, struct object *jfr) {
  static u8 wire[MAX_SEND];
  struct work *into = jfr->first;
  struct cr record = record_of(peer, 0, into->user_ctx, true);
  if (w->opcode != WRITE_IMM) {
    record.status = w->length > into->length ? LOC_LEN : registered(into) ? 0 : LOC_ACCESS;
    if (!record.status) {
      gather(w, wire);
      scatter(into, wire, w->length);
    }
    record.opcode = w->opcode == SEND_IMM;
  }
  if (w->opcode != SEND) record.imm_data = w->data;
  record.completion_len = w->length;
  pop(jfr);
  jfr->retired++;
  complete(jfr->uses[0], record);
  return record.status ? REM_OPERATION : 0;
}

static int execute(struct object *queue, struct work *w) {
  struct object *peer = NULL;
  if (!registered(w)) return LOC_ACCESS;
  EACH(o, queue->kind == JETTY ? JETTY : JFR) if (same(o->id, w->peer)) peer = o;
  if (!peer || peer->failed) return ACK_TIMEOUT;
  struct object *jfr = peer->kind == JETTY ? peer->uses[1] : peer;
  if (peer->kind == JETTY && !peer->bound) return WAITING;
  if (jfr->failed || (peer->bound && !same(peer->bound->target.id, queue->id))) return ACK_TIMEOUT;
  if (jfr->token != w->peer_token) return REM_ACCESS;
  bool needs_receive = w->opcode >= SEND || w->opcode == WRITE_IMM;
  if (needs_receive && !jfr->first) return queue->send.rnr_retry == 7 ? WAITING : RNR;
  int status = w->opcode < SEND ? access_memory(w) : 0;
  return status || !needs_receive ? status : deliver(w, peer, jfr);
}

void progress(void) {
  for (struct object *queue = objects; queue && !held; queue = queue->next) {
    while ((queue->kind == JETTY || queue->kind == JFS) && queue->first && !queue->failed) {
      struct work *w = queue->first;
      int status = execute(queue, w);
      if (status == WAITING) break;
      if (status || w->flag & COMPLETE) {
        struct cr record = record_of(queue, status, w->user_ctx, false);
        record.user_data = w->sequence;
        complete(queue->uses[0], record);
        counters[SEND_RECORDS]++;
      }
      pop(queue);
      if (status) stop(queue);
    }
  }
}

static struct piece piece_of(struct object *queue, struct sge *sge, enum kind kind) {
  struct object *segment = live(sge->tseg, kind);
  MUST(segment->owner == queue->owner && !sge->user_tseg);
  return (struct piece){sge->addr, sge->len, segment->segment.seg.token_id};
}

static struct work *work_of(struct object *queue, struct sg local, u32 max_sge, u64 user_ctx) {
  struct work *w = calloc(1, sizeof *w);
  MUST(local.num_sge <= max_sge);
  for (; w->count < local.num_sge; w->count++) {
    w->local[w->count] = piece_of(queue, &local.sge[w->count], SEGMENT);
    w->length += local.sge[w->count].len;
  }
  w->user_ctx = user_ctx;
  return w;
}

static struct work *copy(struct object *queue, struct jfs_wr *wr) {
  struct sg local, remote = {NULL, 1};
  u64 data = 0;
  switch (wr->opcode) {
    case SEND: case SEND_IMM: local = wr->send_src, data = wr->send_imm_data; break;
    case WRITE: case WRITE_IMM: local = wr->rw_src, remote = wr->rw_dst, data = wr->rw_notify_data; break;
    case READ: local = wr->rw_dst, remote = wr->rw_src; break;
    case CAS: local = (struct sg){wr->cas_src, 1}, remote.sge = wr->cas_dst, data = wr->cas_swap_data; break;
    case FADD: local = (struct sg){wr->faa_src, 1}, remote.sge = wr->faa_dst, data = wr->faa_operand; break;
    default: misuse(__func__, "an opcode that udma has");
  }
  struct work *w = work_of(queue, local, queue->send.max_sge, wr->user_ctx);
  struct object *target = queue->kind == JETTY ? queue->bound : live(wr->tjetty, TARGET);
  MUST(target && target->owner == queue->owner && target->target.trans_mode == queue->send.trans_mode);
  MUST(w->length <= (wr->opcode >= SEND ? MAX_SEND : MAX_READ_WRITE) && (wr->opcode != READ || w->count <= 6));
  if (wr->opcode < SEND) {
    MUST(remote.num_sge == 1 && remote.sge && remote.sge->len == w->length);
    MUST(wr->opcode < CAS || (w->length == 8 && remote.sge->addr % 8 == 0));
    w->remote = piece_of(queue, remote.sge, IMPORT);
    w->remote_token = live(remote.sge->tseg, IMPORT)->token;
  }
  if (wr->flag & INLINE) {
    MUST(w->length <= queue->send.max_inline_data && (wr->opcode != WRITE_IMM || w->length <= 192));
    gather(w, w->inlined);
    w->count = 0;
  }
  w->opcode = wr->opcode;
  w->flag = wr->flag;
  w->data = data;
  w->compare = wr->cas_cmp_data;
  w->peer = target->target.id;
  w->peer_token = target->token;
  w->sequence = ++queue->posted;
  return w;
}

static int post(void *handle, enum kind kind, struct jfs_wr *wr, struct jfs_wr **bad) {
  LOCKED;
  struct object *queue = live(handle, kind);
  MUST(wr && bad);
  for (; wr && queue->posted - queue->retired < queue->send.depth; wr = wr->next) {
    append(queue, copy(queue, wr));
    counters[WORK_REQUESTS]++;
  }
  progress();
  *bad = wr;
  return wr ? ENOMEM : 0;
}

int urma_post_jfs_wr(struct jfs *jfs, struct jfs_wr *wr, struct jfs_wr **bad) { return post(jfs, JFS, wr, bad); }
int urma_post_jetty_send_wr(struct jetty *jetty, struct jfs_wr *wr, struct jfs_wr **bad) { return post(jetty, JETTY, wr, bad); }

int urma_post_jfr_wr(struct jfr *jfr, struct jfr_wr *wr, struct jfr_wr **bad) {
  LOCKED;
  struct object *queue = live(jfr, JFR);
  MUST(wr && bad);
  for (; wr && queue->posted - queue->retired < jfr->jfr_cfg.depth; wr = wr->next, queue->posted++)
    append(queue, work_of(queue, wr->src, jfr->jfr_cfg.max_sge, wr->user_ctx));
  progress();
  *bad = wr;
  return wr ? ENOMEM : 0;
}

int urma_poll_jfc(struct jfc *handle, int max, struct cr *out) {
  LOCKED;
  struct object *jfc = live(handle, JFC);
  int count = 0;
  MUST(max > 0 && max <= 16 && out);
  for (struct object *o = objects; o; o = o->next)
    if (o->uses[0] == jfc && o->marker_due && --o->marker_due == 0) complete(jfc, record_of(o, FLUSH_DONE, o->posted - 1, false));
  while (count < max && jfc->head != jfc->tail) {
    struct cr *record = &out[count++];
    *record = jfc->records[jfc->head++ % handle->jfc_cfg.depth];
    if (record->flag & 1) continue;
    EACH(o, record->flag & 2 ? JETTY : JFS) if (o->id.id == record->local_id) {
      if (record->status == FLUSH_DONE) o->drained = true;
      else o->retired = record->user_data;
    }
  }
  return count;
}

static int flush(void *handle, enum kind kind, int max, struct cr *out) {
  LOCKED;
  struct object *queue = live(handle, kind);
  int count = 0;
  MUST(max > 0 && (u32)max <= queue->send.depth);
  for (; queue->drained && queue->first && count < max; pop(queue)) out[count++] = record_of(queue, UNHANDLED, queue->first->user_ctx, false);
  return count;
}

int urma_flush_jfs(struct jfs *jfs, int max, struct cr *out) { return flush(jfs, JFS, max, out); }
int urma_flush_jetty(struct jetty *jetty, int max, struct cr *out) { return flush(jetty, JETTY, max, out); }

int urma_rearm_jfc(struct jfc *handle, bool solicited_only) {
  LOCKED;
  struct object *jfc = live(handle, JFC);
  MUST(jfc->uses[0] && !solicited_only);
  jfc->armed = true;
  return 0;
}

int urma_wait_jfc(struct jfce *jfce, u32 max, int timeout, struct jfc **out) {
  LOCKED;
  struct object *channel = live(jfce, JFCE);
  u32 count = 0;
  eventfd_t one;
  MUST(timeout == 0); /* A driver's call must not wait. */
  EACH(o, JFC) if (o->uses[0] == channel && o->signalled && count < max) {
    eventfd_read(jfce->fd, &one);
    o->signalled = false;
    o->unacked++;
    out[count++] = &o->jfc;
  }
  return count;
}

void urma_ack_jfc(struct jfc **jfcs, u32 *counts, u32 n) {
  LOCKED;
  for (u32 i = 0; i < n; i++) MUST((live(jfcs[i], JFC)->unacked -= counts[i]) >= 0);
}
