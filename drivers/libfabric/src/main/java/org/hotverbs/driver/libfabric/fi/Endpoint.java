package org.hotverbs.driver.libfabric.fi;

import static org.hotverbs.driver.libfabric.state.Words.add;
import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import java.util.function.LongConsumer;
import org.hotverbs.driver.libfabric.state.Chain;
import org.hotverbs.driver.libfabric.state.Counter;
import org.hotverbs.driver.libfabric.state.Peer;
import org.hotverbs.driver.libfabric.state.Root;
import org.hotverbs.driver.libfabric.state.Slot;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.PollWaiter;
import org.hotverbs.ffi.Raw;

/**
 * Sends and receives messages, all in slots of the driver's own. Libfabric cannot take a long send
 * back, so an application's memory could never be freed if the provider had it. Used under the
 * session's lock.
 */
public final class Endpoint {
  public static final int MESSAGE_BYTES = 64 + (64 << 10);

  static final int MAX_INJECT_BYTES = 1024;

  private static final int BATCH = 16;

  /** What an endpoint needs that holds nothing between calls. */
  public static final int SCRATCH_BYTES = MAX_INJECT_BYTES + BATCH * Abi.CQ_MSG_ENTRY_BYTES;

  private final long root;
  private final long endpoint;
  private final long queue;
  private final long shortMessage;
  private final long entries;
  private final CallSite receive;
  private final CallSite send;
  private final CallSite inject;
  private final CallSite read;
  private final CallSite readError;
  private final CallSite tryWait;
  private final CallSite readEvent;
  private final CallSite readErrorEvent;

  public Endpoint(long root, long scratch) {
    this.root = root;
    shortMessage = scratch;
    entries = scratch + MAX_INJECT_BYTES;
    endpoint = get(root, Root.ENDPOINT);
    queue = get(root, Root.COMPLETIONS);
    receive = Abi.function(endpoint, Abi.FID_EP__MSG, Abi.OPS_MSG__RECV);
    send = Abi.function(endpoint, Abi.FID_EP__MSG, Abi.OPS_MSG__SEND);
    inject = Abi.function(endpoint, Abi.FID_EP__MSG, Abi.OPS_MSG__INJECT);
    read = Abi.function(queue, Abi.FID_CQ__OPS, Abi.OPS_CQ__READ);
    readError = Abi.function(queue, Abi.FID_CQ__OPS, Abi.OPS_CQ__READERR);
    tryWait = Abi.function(get(root, Root.FABRIC), Abi.FID_FABRIC__OPS, Abi.OPS_FABRIC__TRYWAIT);
    readEvent = Abi.function(get(root, Root.EVENTS), Abi.FID_EQ__OPS, Abi.OPS_EQ__READ);
    readErrorEvent = Abi.function(get(root, Root.EVENTS), Abi.FID_EQ__OPS, Abi.OPS_EQ__READERR);
  }

  /**
   * Returns where to build a message for {@link #send}, or 0 if there is no room. A peer gets at
   * most half of the slots that others have left, so one that is frozen stops nobody else.
   */
  public long claim(long peer, int bytes) {
    if (bytes <= get(root, Root.INJECT_BYTES)) {
      return shortMessage;
    } else if (get(peer, Peer.SLOTS) >= get(root, Root.FREE_COUNT)) {
      return 0;
    }
    long slot = Chain.take(root + Root.FREE_SLOTS, Slot.NEXT);
    set(slot, Slot.PEER, peer);
    add(peer, Peer.SLOTS, 1);
    add(root, Root.FREE_COUNT, -1);
    return slot + Slot.BYTES;
  }

  public void discard(long message) {
    if (message != shortMessage) {
      long slot = message - Slot.BYTES;
      set(slot, Slot.LENT_AS, 0);
      add(get(slot, Slot.PEER), Peer.SLOTS, -1);
      add(root, Root.FREE_COUNT, 1);
      Chain.prepend(root + Root.FREE_SLOTS, Slot.NEXT, slot); // It is still in the cache.
    }
  }

  /**
   * Returns whether the provider took it. It takes nothing while it connects, or to a peer that is
   * gone.
   */
  public boolean send(long peer, long message, int bytes) {
    long to = get(peer, Peer.ADDRESS);
    long result =
        message == shortMessage
            ? inject.call(endpoint, message, bytes, to)
            : send.call(
                endpoint,
                message,
                bytes,
                get(root, Root.REGISTRATION),
                to,
                lend(message - Slot.BYTES));
    if (result == 0) {
      Counter.SENT_PACKETS.add(root, 1);
      Counter.SENT_BYTES.add(root, bytes);
    } else {
      Counter.PROVIDER_ERRORS.add(root, result == -Errno.EAGAIN ? 0 : 1);
      discard(message);
    }
    return result == 0;
  }

  /**
   * Lets the provider work, and returns whether it has finished anything. The receiver gets each
   * slot that holds a message, and gives it to {@link #recycle}.
   */
  public boolean poll(LongConsumer receiver) {
    postReceives();
    long count = read.call(queue, entries, BATCH);
    if (count == -Abi.FI_EAVAIL) {
      Raw.clear(entries, Abi.ROOM_BYTES);
      if (readError.call(queue, entries, 0) > 0) {
        Counter.PROVIDER_ERRORS.add(root, 1);
        failed(get(entries, Abi.CQ_ERR_ENTRY__OP_CONTEXT));
      }
      return true;
    }
    for (int i = 0; i < count; i++) {
      long entry = entries + (long) i * Abi.CQ_MSG_ENTRY_BYTES;
      long slot = takeBack(get(entry, Abi.CQ_MSG_ENTRY__OP_CONTEXT));
      if (slot != 0 && get(slot, Slot.PEER) == 0) {
        set(slot, Slot.LENGTH, Math.min(MESSAGE_BYTES, get(entry, Abi.CQ_MSG_ENTRY__LEN)));
        Counter.RECEIVED_PACKETS.add(root, 1);
        Counter.RECEIVED_BYTES.add(root, get(slot, Slot.LENGTH));
        receiver.accept(slot);
      } else if (slot != 0) {
        discard(slot + Slot.BYTES);
      }
    }
    return count > 0;
  }

  public void recycle(long slot) {
    set(slot, Slot.LENT_AS, 0);
    Chain.append(root + Root.UNPOSTED_SLOTS, Slot.NEXT, slot);
  }

  /** Returns a descriptor that becomes readable when there is work, or -1 if none would. */
  public int prepareToSleep() {
    int descriptor = (int) get(root, Root.DESCRIPTOR);
    set(entries, 0, queue);
    return descriptor >= 0
            && Chain.isEmpty(root + Root.UNPOSTED_SLOTS)
            && (int) tryWait.call(get(root, Root.FABRIC), entries, 1) == 0
        ? descriptor
        : -1;
  }

  public boolean isReadable() {
    return PollWaiter.isReady((int) get(root, Root.DESCRIPTOR), entries);
  }

  /**
   * Counts the errors that belong to no message. The pairs that they concern notice by themselves.
   */
  public void drainEvents() {
    long events = get(root, Root.EVENTS);
    for (int i = 0; i < BATCH; i++) {
      long result = readEvent.call(events, entries, shortMessage, MAX_INJECT_BYTES, 0, 0);
      if (result == -Abi.FI_EAVAIL) {
        Raw.clear(entries, Abi.ROOM_BYTES);
        Counter.PROVIDER_ERRORS.add(root, readErrorEvent.call(events, entries, 0) > 0 ? 1 : 0);
      } else if (result < 0) {
        return;
      }
    }
  }

  /**
   * Gives a peer, whose name is set, its address. Returns false if the provider refuses the name.
   */
  public boolean insert(long peer) {
    long table = get(root, Root.ADDRESSES);
    return (int)
            Abi.function(table, Abi.FID_AV__OPS, Abi.OPS_AV__INSERT)
                .call(table, peer + Peer.NAME, 1, peer + Peer.ADDRESS, 0, 0)
        == 1;
  }

  public void remove(long peer) {
    long table = get(root, Root.ADDRESSES);
    Abi.function(table, Abi.FID_AV__OPS, Abi.OPS_AV__REMOVE).call(table, peer + Peer.ADDRESS, 1, 0);
  }

  private void postReceives() {
    for (long slot; (slot = Chain.take(root + Root.UNPOSTED_SLOTS, Slot.NEXT)) != 0; ) {
      if (receive.call(
              endpoint,
              slot + Slot.BYTES,
              MESSAGE_BYTES,
              get(root, Root.REGISTRATION),
              Abi.FI_ADDR_UNSPEC,
              lend(slot))
          != 0) {
        recycle(slot);
        return;
      }
    }
  }

  /** The message is lost, and its pair will send it again or give up. */
  private void failed(long context) {
    long slot = takeBack(context);
    if (slot == 0) {
      return;
    }
    add(slot, Slot.FAILURES, 1);
    if (get(slot, Slot.PEER) == 0) {
      recycle(slot);
    } else {
      discard(slot + Slot.BYTES);
    }
  }

  /**
   * Returns a slot's context. It changes at each failure, since EFA's provider can report a message
   * again, when the slot may hold the next.
   */
  private static long lend(long slot) {
    long context = slot + Long.BYTES * (get(slot, Slot.FAILURES) % Slot.CONTEXTS);
    set(slot, Slot.LENT_AS, context);
    return context;
  }

  /** Returns a context's slot, or 0 for a repeated report and for that of an injected message. */
  private long takeBack(long context) {
    long slot = context & -(Long.BYTES * Slot.CONTEXTS);
    if (slot < get(root, Root.FIRST_SLOT)
        || slot > get(root, Root.LAST_SLOT)
        || get(slot, Slot.LENT_AS) != context) {

      return 0;
    }
    set(slot, Slot.LENT_AS, 0);
    return slot;
  }
}
