/* The events that Soft-RoCE never raises, and what a test can do to a device or ask of it. */
#include "nic.h"
#include <stdint.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Each event comes a little later, so that a program has to wait for it. */
static void start_timer(struct nic *nic) {
  struct itimerspec soon = {.it_value.tv_nsec = 2000000};
  timerfd_settime(nic->timer, 0, &soon, NULL);
}

void raise_event(struct nic *nic, enum ibv_event_type type, void *element) {
  struct event **end = &nic->events;
  while (*end) end = &(*end)->next;
  *end = calloc(1, sizeof **end);
  (*end)->body = (struct ibv_async_event){.element.qp = element, .event_type = type};
  if (*end == nic->events) start_timer(nic);
}

void drop_events(struct nic *nic, void *element) {
  for (struct event **at = &nic->events; *at;) {
    struct event *event = *at;
    if (event->body.element.qp != element) at = &event->next;
    else *at = event->next, free(event);
  }
}

int nic_ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *out) {
  LOCKED;
  struct nic *nic = (struct nic *)context;
  uint64_t expiries;
  if (read(nic->timer, &expiries, sizeof expiries) < 0 || !nic->events) {
    int result = REAL(ibv_get_async_event)(nic->real, out);
    if (!result) REAL(ibv_ack_async_event)(out);
    return result;
  }
  struct event *event = nic->events;
  *out = event->body;
  nic->events = event->next;
  free(event);
  if (nic->events) start_timer(nic);
  if (out->event_type == IBV_EVENT_QP_LAST_WQE_REACHED)
    FIND(nic->qps, out->element.qp)->last_wqe_pending = false;
  return 0;
}

/* The kernel's events have been acknowledged already, and it knows nothing of ours. */
void nic_ibv_ack_async_event(struct ibv_async_event *event) { (void)event; }

struct qp *qp_numbered(struct nic *nic, uint32_t number) {
  EACH(qp, nic->qps) if (qp->real->qp_num == number) return qp;
  return NULL;
}

/* librdmacm opens its devices past the shim, so there is one for each unit. */
static struct nic *nic_at(int unit) {
  EACH(nic, nics) if (nic->unit == unit) return nic;
  abort();
}

/* Disassociates a device, as a hot unplug or a reset of its firmware does. */
CONTROL void nic_remove(int unit) {
  LOCKED;
  nic_at(unit)->removed = true;
  raise_event(nic_at(unit), IBV_EVENT_DEVICE_FATAL, NULL);
}

/* Raises an event on a queue pair, or on the queue of its that the type is about. */
void fail_queue(struct nic *nic, struct qp *qp, enum ibv_event_type type) {
  if (type == IBV_EVENT_CQ_ERR) return raise_event(nic, type, qp->real->send_cq);
  if (type == IBV_EVENT_SRQ_ERR) return raise_event(nic, type, qp->real->srq);
  /* The library does not hear of a change that the device makes, and no flush tells of it. */
  enum ibv_qp_state known = qp->real->state;
  REAL(ibv_modify_qp)(qp->real, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
  qp->real->state = known;
  qp->flushes_pending = true;
  raise_event(nic, type, qp->real);
}

CONTROL void nic_raise(int unit, uint32_t number, enum ibv_event_type type) {
  LOCKED;
  fail_queue(nic_at(unit), qp_numbered(nic_at(unit), number), type);
}

CONTROL void nic_raise_at_next_stop(int unit, uint32_t number, enum ibv_event_type type) {
  LOCKED;
  nic_at(unit)->doomed = qp_numbered(nic_at(unit), number);
  nic_at(unit)->doom = type;
}

CONTROL int nic_service_level(int unit, uint32_t number) {
  LOCKED;
  return qp_numbered(nic_at(unit), number)->service_level;
}

CONTROL int nic_pkey(int unit, uint32_t number) {
  LOCKED;
  return qp_numbered(nic_at(unit), number)->pkey;
}
