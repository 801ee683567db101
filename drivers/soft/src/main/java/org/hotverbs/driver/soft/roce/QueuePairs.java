package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.net.InetAddress;
import java.util.random.RandomGenerator;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.driver.soft.state.SlotTable;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.spi.QueuePairSpec;

/** The life cycle of queue pairs. */
public final class QueuePairs {
  private static final long ACK_TIMEOUT_UNIT_NANOS = 4096;

  /** A peer in software is often off its core for milliseconds. */
  private static final long MIN_ACK_TIMEOUT_NANOS = ACK_TIMEOUT_UNIT_NANOS << 10;

  private final DeviceState state;
  private final Schedule schedule;
  private final CompletionRings completions;
  private final SlotTable slots;

  QueuePairs(DeviceState state, Schedule schedule, CompletionRings completions) {
    this.state = state;
    this.schedule = schedule;
    this.completions = completions;
    slots = new SlotTable(state, Root.QUEUE_PAIRS, Limits.QUEUE_PAIRS, "queue pairs");
  }

  /** Returns the queue pair with a number, or 0. */
  long find(int number) {
    long qp = slots.get(number);
    return qp != 0 && load(qp, Qp.NUMBER) == number ? qp : 0;
  }

  public long create(long context, QueuePairSpec spec, RandomGenerator random) {
    Holdings holdings = state.holdings();
    int slot = slots.findFree();
    boolean shares = spec.sharedReceiveQueue().isPresent();
    long receives =
        shares
            ? spec.sharedReceiveQueue().getAsLong()
            : WorkRings.createReceive(holdings, spec.receiveDepth(), spec.maxSegments());
    long sends = 0;
    long qp;
    try {
      sends =
          WorkRings.createSend(holdings, spec.sendDepth(), spec.maxSegments(), spec.inlineBytes());
      qp = holdings.allocate(Qp.RECEIVE + Ring.stride(receives));
    } catch (RdmaException e) {
      holdings.free(sends);
      if (!shares) {
        holdings.free(receives);
      }
      throw e;
    }
    int number =
        random.nextInt(1, (Psn.MASK + 1) / Limits.QUEUE_PAIRS - 1) * Limits.QUEUE_PAIRS + slot;
    store(qp, Qp.NUMBER, number);
    store(qp, Qp.CONTEXT, context);
    store(qp, Qp.SEND_RING, sends);
    store(qp, Qp.RECEIVE_RING, receives);
    store(qp, Qp.SEND_CQ, spec.sendCompletionQueue());
    store(qp, Qp.RECEIVE_CQ, shares ? load(receives, Ring.TAG) : spec.receiveCompletionQueue());
    store(qp, Qp.SHARES_RECEIVES, shares ? 1 : 0);
    reset(qp, random);
    slots.set(slot, qp);
    return qp;
  }

  public void reset(long qp, RandomGenerator random) {
    Raw.clear(qp + Qp.CONNECTION, Qp.RECEIVE - Qp.CONNECTION);
    long sends = load(qp, Qp.SEND_RING);
    Ring.consume(sends, Ring.tail(sends));
    store(qp, Qp.NEXT_REQUEST, Ring.head(sends));
    if (load(qp, Qp.SHARES_RECEIVES) == 0) {
      long receives = load(qp, Qp.RECEIVE_RING);
      Ring.consume(receives, Ring.tail(receives));
    }
    int psn = random.nextInt(Psn.MASK + 1);
    store(qp, Qp.FIRST_PSN, psn);
    store(qp, Qp.POSTED_SEQUENCE, psn);
    store(qp, Qp.UNACKED_SEQUENCE, psn);
    store(qp, Qp.NEXT_SEQUENCE, psn);
    store(qp, Qp.HIGHEST_SEQUENCE, psn);
  }

  public VerbsEndpoint endpoint(long qp) {
    return new VerbsEndpoint(
        state.udpPort() == Endpoint.ROCE_PORT ? 0 : state.udpPort(),
        (int) load(qp, Qp.NUMBER),
        (int) load(qp, Qp.FIRST_PSN),
        state.gid(),
        state.mtu(),
        Limits.READ_DEPTH);
  }

  public void connect(long qp, VerbsEndpoint peer, ConnectOptions options, int serviceLevel) {
    requireReachable(peer);
    int mtu = options.mtu().orElse(Math.min(state.mtu(), peer.mtu()));
    if (mtu > state.mtu()) {
      throw new IllegalArgumentException(
          "the path MTU is more than the interface carries: mtu=" + mtu + " limit=" + state.mtu());
    }
    store(qp, Qp.PEER_PREFIX, peer.gid().prefix());
    store(qp, Qp.PEER_INTERFACE, peer.gid().interfaceId());
    // Intel's NICs report LID 1 on Ethernet, which is no software device's port.
    boolean namesPort = peer.lid() > 1;
    store(qp, Qp.PEER_PORT, namesPort ? peer.lid() : Endpoint.ROCE_PORT);
    store(qp, Qp.PEER_SOURCE_PORT, namesPort ? peer.lid() : 0);
    store(qp, Qp.PEER_NUMBER, peer.queuePair());
    store(qp, Qp.MTU, mtu);
    store(qp, Qp.TRAFFIC_CLASS, options.trafficClass());
    store(qp, Qp.SERVICE_LEVEL, serviceLevel);
    store(qp, Qp.HOP_LIMIT, options.hopLimit());
    store(
        qp,
        Qp.ACK_TIMEOUT_NANOS,
        Math.max(MIN_ACK_TIMEOUT_NANOS, ACK_TIMEOUT_UNIT_NANOS << options.ackTimeout()));
    store(qp, Qp.RETRY_LIMIT, options.retries());
    store(qp, Qp.RNR_RETRY_LIMIT, options.rnrRetries());
    store(qp, Qp.RNR_TIMER, options.rnrTimer());
    // With a peer that serves no reads, one is sent all the same, for the peer to refuse.
    store(
        qp,
        Qp.READ_DEPTH,
        Math.max(1, Math.min(options.readDepth().orElse(Limits.READ_DEPTH), peer.readDepth())));
    store(qp, Qp.EXPECTED_PSN, peer.psn());
    store(qp, Qp.ACK_PSN, (peer.psn() - 1) & Psn.MASK);
    CongestionWindows.open(qp);
    store(qp, Qp.STATE, Qp.CONNECTED);
  }

  public void halt(long qp) {
    schedule.answerDoorbells();
    schedule.stop(qp);
    schedule.failures.remove(qp);
    if (load(qp, Qp.SHARES_RECEIVES) != 0 && load(qp, Qp.HOLDS_RECEIVE) != 0) {
      completions.receiveFailed(qp, Status.FLUSHED);
    }
  }

  public void destroy(long qp) {
    Holdings holdings = state.holdings();
    slots.set((int) load(qp, Qp.NUMBER), 0);
    holdings.free(load(qp, Qp.SEND_RING));
    if (load(qp, Qp.SHARES_RECEIVES) == 0) {
      holdings.free(load(qp, Qp.RECEIVE_RING));
    }
    holdings.free(qp);
  }

  private void requireReachable(VerbsEndpoint peer) {
    InetAddress address = peer.gid().toInetAddress();
    if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
      throw new IllegalArgumentException(
          "the peer's GID is not the address of one host: gid=" + peer.gid());
    }
    if (peer.gid().isIpv4() != state.isIpv4()) {
      throw new IllegalArgumentException(
          "one end uses IPv4 and the other IPv6; choose GIDs of one family: local="
              + state.gid()
              + " peer="
              + peer.gid());
    }
  }
}
