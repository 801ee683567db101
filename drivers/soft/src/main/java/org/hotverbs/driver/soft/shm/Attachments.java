package org.hotverbs.driver.soft.shm;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.GidAddress;

/**
 * The life of a device's shared rings. It makes one for each device of this host that its queue
 * pairs are connected to, and takes those that others offer. Whatever goes wrong, traffic stays on
 * UDP. Used under the engine's lock.
 */
public final class Attachments {
  /** In each direction. Every poll looks at every inbound ring. */
  public static final int MAX_RINGS = 64;

  private final DeviceState state;
  private final Signals signals;
  private final PeerWatch watch;
  private final BooleanSupplier allowed;
  private final Consumer<String> refused;
  private final Endpoint own = new Endpoint();
  private final Endpoint peer = new Endpoint();
  private final Endpoint other = new Endpoint();
  private volatile boolean watchesAll;

  public Attachments(
      DeviceState state,
      Signals signals,
      PeerWatch watch,
      BooleanSupplier allowed,
      Consumer<String> refused) {
    this.state = state;
    this.signals = signals;
    this.watch = watch;
    this.allowed = allowed;
    this.refused = refused;
  }

  /** Starts taking offers, which must happen before a peer learns a queue pair's address. */
  public void listen() {
    if (load(state.root(), Root.LISTENER) == 0 && allowed.getAsBoolean()) {
      try {
        int listener = Rendezvous.listen(state.holdings(), own.setToDevice(state));
        store(state.root(), Root.LISTENER, listener + 1L);
        watch.add(listener);
      } catch (RdmaException e) {
        refuse("any peer", e);
      }
    }
  }

  /** Gives a queue pair that has just been connected the ring to its peer, if there can be one. */
  public void join(long qp) {
    if (!allowed.getAsBoolean()) {
      return;
    }
    peer.setToPeer(qp);
    try {
      long ring = findOutbound();
      ring = ring != 0 ? ring : offer();
      if (ring != 0) {
        increase(ring, Attachment.QUEUE_PAIRS, 1);
        store(qp, Qp.OUTBOUND_RING, ring);
      }
    } catch (RdmaException e) {
      refuse(new GidAddress(peer.prefix(), peer.interfaceId()) + " port " + peer.port(), e);
    } catch (OutOfMemoryError e) {
      state.count(Counter.SHM_FALLBACKS);
    }
  }

  /** Takes a stopped queue pair off its ring, which goes with the last. */
  public void leave(long qp) {
    long ring = load(qp, Qp.OUTBOUND_RING);
    store(qp, Qp.OUTBOUND_RING, 0);
    if (ring != 0 && increase(ring, Attachment.QUEUE_PAIRS, -1) == 0) {
      remove(Root.OUTBOUND_RINGS, ring);
      review();
    }
  }

  /** Notes that another session may have opened sockets. It needs no lock. */
  public void watchAnew() {
    watchesAll = false;
  }

  /** Reviews if a peer has come or gone, and otherwise allocates nothing. */
  public void reviewNews() {
    if (!watchesAll) {
      watchesAll = true;
      watch.add(listener());
      watchAll(Root.INBOUND_RINGS);
      watchAll(Root.OUTBOUND_RINGS);
    }
    if (watch.takeNews()) {
      review();
    }
  }

  /** Lets go of the rings whose peers have gone, which makes room, and takes those on offer. */
  public void review() {
    try {
      endAbandoned();
      for (long ring = first(Root.INBOUND_RINGS), next; ring != 0; ring = next) {
        next = load(ring, Attachment.NEXT);
        review(ring);
      }
      acceptAll();
    } catch (RdmaException e) {
      refuse("a peer", e);
    } catch (OutOfMemoryError e) {
      state.count(Counter.SHM_FALLBACKS);
    }
  }

  /** Leaves an inbound ring. A writer that still lives goes back to UDP. */
  public void drop(long ring) {
    long mapping = load(ring, Attachment.MAPPING);
    if (mapping != 0) {
      Raw.putLongRelease(mapping + SharedRing.ATTACHED, 0);
    }
    try {
      remove(Root.INBOUND_RINGS, ring);
    } catch (OutOfMemoryError e) {
      // It is off the list, and what it holds goes with the device.
    }
  }

  private void review(long ring) {
    int connection = connection(ring);
    if (load(ring, Attachment.MAPPING) == 0) {
      try {
        long mapping = Rendezvous.receiveRing(state.holdings(), connection, other);
        if (mapping != 0) {
          Attachment.setPeer(ring, other);
          store(ring, Attachment.MAPPING, mapping);
          // The thread that reads the socket may be asleep already.
          Raw.putLongRelease(mapping + SharedRing.SLEEPING, 1);
          Raw.putLongRelease(mapping + SharedRing.ATTACHED, 1);
        }
      } catch (RdmaException e) {
        drop(ring);
        refuse("a peer", e);
        return;
      }
    }
    if (Rendezvous.hasHungUp(connection)) {
      store(ring, Attachment.ENDED, 1);
      if (!RingReader.hasRecord(ring)) {
        drop(ring);
      }
    }
  }

  private void acceptAll() {
    int listener = listener();
    for (int i = 0; i <= Rendezvous.BACKLOG && listener >= 0; i++) {
      int connection = Rendezvous.accept(state.holdings(), listener);
      if (connection == Rendezvous.NONE) {
        return;
      }
      boolean kept = false;
      try {
        Rendezvous.requireSameUser(connection);
        if (allowed.getAsBoolean()) {
          long ring = add(Root.INBOUND_RINGS, connection);
          kept = true;
          review(ring);
        }
      } catch (RdmaException e) {
        refuse("a peer", e);
      } finally {
        if (!kept) {
          state.holdings().closeDescriptor(connection);
        }
      }
    }
  }

  /** Keeps of each ring that has lost its reader only the record, which queue pairs point to. */
  private void endAbandoned() {
    for (long ring = first(Root.OUTBOUND_RINGS); ring != 0; ring = load(ring, Attachment.NEXT)) {
      if (load(ring, Attachment.ENDED) == 0 && Rendezvous.hasHungUp(connection(ring))) {
        store(ring, Attachment.ENDED, 1);
        store(ring, Attachment.IN_USE, 0);
        release(ring);
      }
    }
  }

  private long findOutbound() {
    endAbandoned(); // A new device may have a dead one's address by now.
    for (long ring = first(Root.OUTBOUND_RINGS); ring != 0; ring = load(ring, Attachment.NEXT)) {
      if (load(ring, Attachment.ENDED) == 0 && Attachment.peerOf(ring, other).sameAs(peer)) {
        return ring;
      }
    }
    return 0;
  }

  private long offer() {
    int connection = Rendezvous.connect(state.holdings(), peer);
    if (connection == Rendezvous.NONE) {
      return 0;
    }
    long ring = 0;
    try {
      ring = add(Root.OUTBOUND_RINGS, connection);
      Attachment.setPeer(ring, peer);
      store(
          ring,
          Attachment.MAPPING,
          Rendezvous.sendRing(state.holdings(), connection, own.setToDevice(state)));
    } catch (RuntimeException | Error e) {
      if (ring != 0) {
        remove(Root.OUTBOUND_RINGS, ring);
      } else {
        state.holdings().closeDescriptor(connection);
      }
      throw e;
    }
    signals.send(ring, Signals.REVIEW);
    return ring;
  }

  private long add(int list, int connection) {
    int count = 0;
    for (long ring = first(list); ring != 0; ring = load(ring, Attachment.NEXT)) {
      count += connection(ring) == Rendezvous.NONE ? 0 : 1;
    }
    if (count == MAX_RINGS) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED, "it does so with " + MAX_RINGS + " devices already");
    }
    long ring = state.holdings().allocate(Attachment.BYTES);
    store(ring, Attachment.CONNECTION, connection);
    store(ring, Attachment.NEXT, first(list));
    store(state.root(), list, ring);
    watch.add(connection);
    return ring;
  }

  private void remove(int list, long ring) {
    long link = state.root() + list;
    while (Raw.getLong(link) != ring) {
      link = Raw.getLong(link) + Attachment.NEXT;
    }
    Raw.putLong(link, load(ring, Attachment.NEXT));
    release(ring);
    state.holdings().free(ring);
  }

  private void release(long ring) {
    state.holdings().closeDescriptor(connection(ring));
    store(ring, Attachment.CONNECTION, Rendezvous.NONE);
    Rendezvous.unmap(state.holdings(), load(ring, Attachment.MAPPING));
    store(ring, Attachment.MAPPING, 0);
  }

  private void watchAll(int list) {
    for (long ring = first(list); ring != 0; ring = load(ring, Attachment.NEXT)) {
      watch.add(connection(ring));
    }
  }

  private int listener() {
    return (int) load(state.root(), Root.LISTENER) - 1;
  }

  private static int connection(long ring) {
    return (int) load(ring, Attachment.CONNECTION);
  }

  private long first(int list) {
    return load(state.root(), list);
  }

  private void refuse(String whom, RdmaException cause) {
    state.count(Counter.SHM_FALLBACKS);
    refused.accept("cannot share memory with " + whom + ", and uses UDP: " + cause.getMessage());
  }
}
