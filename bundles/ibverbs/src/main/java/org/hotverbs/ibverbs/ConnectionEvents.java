package org.hotverbs.ibverbs;

import java.nio.ByteBuffer;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Poller;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.abi.Cma;
import org.hotverbs.ibverbs.abi.RdmaCmEvent;
import org.hotverbs.ibverbs.abi.RdmaCmId;
import org.hotverbs.ibverbs.abi.RdmaConnParam;
import org.hotverbs.ibverbs.abi.RdmaEventChannel;
import org.hotverbs.rdma.RdmaException.Kind;
import org.hotverbs.spi.ConnectionSink;
import org.jspecify.annotations.Nullable;

/** Turns librdmacm's events into calls of a {@link ConnectionSink}. */
final class ConnectionEvents {
  // Reasons for a rejection, from InfiniBand's connection management.
  private static final int INVALID_SERVICE_ID = 8;
  private static final int INVALID_MTU = 26;
  private static final int CONSUMER_DEFINED = 28;

  private record Event(int type, int status, long id, long listener, ByteBuffer privateData) {}

  private ConnectionEvents() {}

  static void drain(
      OpenDevice device, Librdmacm cm, long channel, ConnectionSink sink, Runnable wakeup) {
    for (Event event = next(device, cm, channel);
        event != null;
        event = next(device, cm, channel)) {
      report(device, cm, event, sink);
    }
    Poller.whenReadable(Raw.getInt(channel + RdmaEventChannel.FD), wakeup);
  }

  private static @Nullable Event next(OpenDevice device, Librdmacm cm, long channel) {
    try (Scratch result = new Scratch(Long.BYTES)) {
      synchronized (cm.contexts) {
        int outcome;
        do {
          outcome = cm.getEvent.system(channel, result.address(), 0);
        } while (outcome == -Errno.EINTR);
        if (outcome == -Errno.EAGAIN) {
          return null;
        }
        Errno.check("rdma_get_cm_event", outcome);
        long raw = Raw.getLong(result.address());
        Event event = copy(raw);
        // At once: destroying an id waits for the acknowledgement.
        cm.ackEvent.call(raw);
        if (event.type() == Cma.CM_EVENT_CONNECT_REQUEST) {
          device.holdings.hold(cm.destroyId, event.id());
        }
        if (event.type() == Cma.CM_EVENT_ADDR_RESOLVED
            || event.type() == Cma.CM_EVENT_CONNECT_REQUEST) {
          cm.contexts.note(Raw.getLong(event.id() + RdmaCmId.VERBS));
        }
        return event;
      }
    }
  }

  private static Event copy(long event) {
    long param = event + RdmaCmEvent.PARAM__CONN;
    long data = Raw.getLong(param + RdmaConnParam.PRIVATE_DATA);
    return new Event(
        Raw.getInt(event + RdmaCmEvent.EVENT),
        Raw.getInt(event + RdmaCmEvent.STATUS),
        Raw.getLong(event + RdmaCmEvent.ID),
        Raw.getLong(event + RdmaCmEvent.LISTEN_ID),
        ByteBuffer.wrap(
            data == 0
                ? new byte[0]
                : Raw.getBytes(
                    data,
                    Byte.toUnsignedInt(Raw.getByte(param + RdmaConnParam.PRIVATE_DATA_LEN)))));
  }

  private static void report(OpenDevice device, Librdmacm cm, Event event, ConnectionSink sink) {
    long id = event.id();
    switch (event.type()) {
      case Cma.CM_EVENT_ADDR_RESOLVED -> resolveRoute(device, cm, id, sink);
      case Cma.CM_EVENT_ROUTE_RESOLVED -> sink.resolved(id);
      case Cma.CM_EVENT_CONNECT_REQUEST -> reportRequest(device, cm, event, sink);
      case Cma.CM_EVENT_CONNECT_RESPONSE -> sink.accepted(id, event.privateData().array());
      case Cma.CM_EVENT_ESTABLISHED -> sink.established(id);
      case Cma.CM_EVENT_REJECTED -> reportRejection(event, sink);
      case Cma.CM_EVENT_ADDR_ERROR, Cma.CM_EVENT_ROUTE_ERROR -> noRoute(id, event.status(), sink);
      case Cma.CM_EVENT_UNREACHABLE ->
          sink.ended(
              id,
              Kind.TIMEOUT,
              "the peer does not answer; check that it has an RDMA device at that address");
      case Cma.CM_EVENT_CONNECT_ERROR ->
          sink.ended(id, Kind.FAILED, "RDMA CM failed: " + Errno.describe(event.status()));
      case Cma.CM_EVENT_DISCONNECTED -> sink.disconnected(id);
      case Cma.CM_EVENT_DEVICE_REMOVAL ->
          sink.ended(id, Kind.DEVICE_LOST, "the device is being removed");
      default -> {}
    }
  }

  /** A listener on a wildcard hears every device, but its context's queue pairs serve one port. */
  private static void reportRequest(
      OpenDevice device, Librdmacm cm, Event event, ConnectionSink sink) {
    if (ConnectionIds.isOnItsPort(device, event.id())) {
      sink.requested(event.listener(), event.id(), event.privateData().array());
      return;
    }
    ConnectionIds ids = new ConnectionIds(device, cm);
    String address = ids.localAddress(event.id()).getAddress().getHostAddress();
    ids.destroy(event.id());
    device.warnOnce(
        "rejecting RDMA CM requests that reach a wildcard listener by another device or port; to serve several, listen at each one's own address: address="
            + address);
  }

  private static void resolveRoute(OpenDevice device, Librdmacm cm, long id, ConnectionSink sink) {
    if (!ConnectionIds.isOnItsPort(device, id)) {
      sink.ended(
          id,
          Kind.UNAVAILABLE,
          "the route to the peer leaves by another device or port; open the context there");
      return;
    }
    int result = cm.resolveRoute.system(id, ConnectionIds.RESOLVE_MILLIS, 0);
    if (result < 0) {
      noRoute(id, result, sink);
    }
  }

  private static void noRoute(long id, int errno, ConnectionSink sink) {
    sink.ended(id, Kind.UNAVAILABLE, "the port has no way to the peer: " + Errno.describe(errno));
  }

  private static void reportRejection(Event event, ConnectionSink sink) {
    switch (event.status()) {
      case CONSUMER_DEFINED -> sink.rejected(event.id(), event.privateData().array());
      case INVALID_SERVICE_ID -> sink.ended(event.id(), Kind.REFUSED, "nobody listens there");
      case INVALID_MTU ->
          sink.ended(
              event.id(),
              Kind.REFUSED,
              "the peer cannot take this port's MTU; give both interfaces the same");
      default ->
          sink.ended(
              event.id(),
              Kind.REFUSED,
              "the peer's RDMA CM refused or gave up: reason=" + event.status());
    }
  }
}
