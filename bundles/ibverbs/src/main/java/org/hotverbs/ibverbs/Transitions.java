package org.hotverbs.ibverbs;

import java.security.SecureRandom;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.Records.Pair;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvQp;
import org.hotverbs.ibverbs.abi.IbvQpAttr;
import org.hotverbs.ibverbs.abi.IbvQpInitAttr;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.VerbsEndpoint;

/** Takes queue pairs through the states of the verbs specification. */
final class Transitions {
  private static final int PSN_LIMIT = 1 << 24;
  private static final SecureRandom RANDOM = new SecureRandom();

  private static final int TO_INIT =
      Ibv.QP_STATE | Ibv.QP_PKEY_INDEX | Ibv.QP_PORT | Ibv.QP_ACCESS_FLAGS;
  private static final int TO_RTR =
      Ibv.QP_STATE
          | Ibv.QP_AV
          | Ibv.QP_PATH_MTU
          | Ibv.QP_DEST_QPN
          | Ibv.QP_RQ_PSN
          | Ibv.QP_MAX_DEST_RD_ATOMIC
          | Ibv.QP_MIN_RNR_TIMER;
  private static final int TO_RTS =
      Ibv.QP_STATE
          | Ibv.QP_TIMEOUT
          | Ibv.QP_RETRY_CNT
          | Ibv.QP_RNR_RETRY
          | Ibv.QP_SQ_PSN
          | Ibv.QP_MAX_QP_RD_ATOMIC;

  private Transitions() {}

  /** Lets a new or reset queue pair take receives, and fixes its address. */
  static void initialize(OpenDevice device, long pair) {
    Libibverbs.check("ibv_modify_qp to INIT", tryInitialize(device, pair));
  }

  private static int tryInitialize(OpenDevice device, long pair) {
    long domain = Raw.getLong(pair + Pair.DOMAIN);
    int portNumber = Domains.port(domain);
    Port port = Port.query(device, portNumber);
    try (Scratch scratch = new Scratch(IbvQpAttr.SIZEOF)) {
      long attr = scratch.address();
      Raw.putByte(attr + IbvQpAttr.PORT_NUM, portNumber);
      Raw.putShort(
          attr + IbvQpAttr.PKEY_INDEX,
          Partitions.indexOf(device, portNumber, port, Domains.partitionKey(domain)));
      // Each region's own rights decide what a peer may do.
      Raw.putInt(
          attr + IbvQpAttr.QP_ACCESS_FLAGS,
          Ibv.ACCESS_REMOTE_READ
              | Ibv.ACCESS_REMOTE_WRITE
              | (Limits.hasAtomics(device) ? Ibv.ACCESS_REMOTE_ATOMIC : 0));
      int errno = modify(device, pair, attr, Ibv.QPS_INIT, TO_INIT);
      if (errno != 0) {
        return errno;
      }
    }
    AsyncEvents.setReachedLastWqe(QueuePairs.qp(pair), false);
    Raw.putInt(pair + Pair.PSN, RANDOM.nextInt(PSN_LIMIT));
    Raw.putInt(pair + Pair.LID, port.lid());
    Raw.putInt(pair + Pair.MTU, port.mtu());
    return 0;
  }

  static VerbsEndpoint endpoint(OpenDevice device, long pair) {
    return new VerbsEndpoint(
        Raw.getInt(pair + Pair.LID),
        QueuePairs.wireNumber(pair),
        Raw.getInt(pair + Pair.PSN),
        Domains.address(Raw.getLong(pair + Pair.DOMAIN)),
        Raw.getInt(pair + Pair.MTU),
        Limits.readsServed(device));
  }

  static void connect(
      OpenDevice device,
      long pair,
      VerbsEndpoint peer,
      ConnectOptions options,
      int serviceLevel,
      Quirks quirks) {
    long domain = Raw.getLong(pair + Pair.DOMAIN);
    Port port = Port.query(device, Domains.port(domain));
    VerbsEndpoint own = endpoint(device, pair);
    Route route = Route.between(port, own, peer, options, Limits.readsStarted(device), quirks);
    try (Scratch scratch = new Scratch(IbvQpAttr.SIZEOF)) {
      long attr = scratch.address();
      if (route.global()) {
        Raw.putByte(attr + IbvQpAttr.AH_ATTR__IS_GLOBAL, 1);
        Raw.putBytes(attr + IbvQpAttr.AH_ATTR__GRH__DGID, peer.gid().toBytes());
        Raw.putByte(
            attr + IbvQpAttr.AH_ATTR__GRH__SGID_INDEX, Domains.findGidIndex(device, domain, port));
        Raw.putByte(attr + IbvQpAttr.AH_ATTR__GRH__HOP_LIMIT, options.hopLimit());
        Raw.putByte(attr + IbvQpAttr.AH_ATTR__GRH__TRAFFIC_CLASS, options.trafficClass());
      }
      Raw.putShort(attr + IbvQpAttr.AH_ATTR__DLID, port.ethernet() ? 0 : peer.lid());
      Raw.putByte(attr + IbvQpAttr.AH_ATTR__SL, serviceLevel);
      Raw.putByte(attr + IbvQpAttr.AH_ATTR__PORT_NUM, Domains.port(domain));
      Raw.putInt(attr + IbvQpAttr.PATH_MTU, Port.mtuCode(route.mtu()));
      Raw.putInt(attr + IbvQpAttr.DEST_QP_NUM, peer.queuePair());
      Raw.putInt(attr + IbvQpAttr.RQ_PSN, peer.psn());
      Raw.putByte(attr + IbvQpAttr.MAX_DEST_RD_ATOMIC, own.readDepth());
      Raw.putByte(attr + IbvQpAttr.MIN_RNR_TIMER, options.rnrTimer());
      int errno = modify(device, pair, attr, Ibv.QPS_RTR, TO_RTR);
      if (errno != 0) {
        // On RoCE this is where the kernel looks up the route and the neighbour.
        throw Errno.failure(
            "ibv_modify_qp to RTR",
            errno,
            "check that the port is up and can reach the peer: source="
                + own.gid()
                + " peer="
                + peer.gid());
      }
      Raw.putInt(attr + IbvQpAttr.SQ_PSN, own.psn());
      Raw.putByte(attr + IbvQpAttr.TIMEOUT, options.ackTimeout());
      Raw.putByte(attr + IbvQpAttr.RETRY_CNT, options.retries());
      Raw.putByte(attr + IbvQpAttr.RNR_RETRY, options.rnrRetries());
      Raw.putByte(attr + IbvQpAttr.MAX_RD_ATOMIC, route.readDepth());
      errno = modify(device, pair, attr, Ibv.QPS_RTS, TO_RTS);
      if (errno != 0) {
        throw Errno.failure(
            "ibv_modify_qp to RTS", errno, "reset the queue pair before connecting it again");
      }
    }
    IgnoredOptions.report(device, QueuePairs.qp(pair), port, options);
  }

  /** Connects a queue pair on the path that RDMA CM has agreed with the peer. */
  static ReadDepths connectAsTold(
      OpenDevice device, Librdmacm cm, long id, long pair, ConnectOptions options) {
    long domain = Raw.getLong(pair + Pair.DOMAIN);
    Port port = Port.query(device, Domains.port(domain));
    try (Scratch scratch = new Scratch(IbvQpAttr.SIZEOF + Integer.BYTES)) {
      long attr = scratch.address();
      // For the partition key. The rights stay as they are.
      int mask = ask(cm, id, attr, Ibv.QPS_INIT) & ~Ibv.QP_ACCESS_FLAGS;
      Partitions.requireAt(
          device,
          Domains.port(domain),
          Short.toUnsignedInt(Raw.getShort(attr + IbvQpAttr.PKEY_INDEX)),
          Domains.partitionKey(domain));
      Libibverbs.check("ibv_modify_qp to INIT", modify(device, pair, attr, Ibv.QPS_INIT, mask));

      mask = ask(cm, id, attr, Ibv.QPS_RTR);
      int served =
          Math.min(
              Limits.readsServed(device),
              Byte.toUnsignedInt(Raw.getByte(attr + IbvQpAttr.MAX_DEST_RD_ATOMIC)));
      Raw.putByte(attr + IbvQpAttr.MAX_DEST_RD_ATOMIC, served);
      Raw.putByte(attr + IbvQpAttr.MIN_RNR_TIMER, options.rnrTimer());
      Raw.putByte(attr + IbvQpAttr.AH_ATTR__GRH__HOP_LIMIT, options.hopLimit());
      if (options.trafficClass() != 0) {
        Raw.putByte(attr + IbvQpAttr.AH_ATTR__GRH__TRAFFIC_CLASS, options.trafficClass());
      }
      if (options.serviceLevel() != 0) {
        Raw.putByte(attr + IbvQpAttr.AH_ATTR__SL, options.serviceLevel());
      }
      Libibverbs.check("ibv_modify_qp to RTR", modify(device, pair, attr, Ibv.QPS_RTR, mask));

      mask = ask(cm, id, attr, Ibv.QPS_RTS);
      int started =
          Math.min(
              options.readDepth().orElse(Limits.readsStarted(device)),
              Byte.toUnsignedInt(Raw.getByte(attr + IbvQpAttr.MAX_RD_ATOMIC)));
      // At least 1 and a power of two, for the reasons given in Route.
      Raw.putByte(attr + IbvQpAttr.MAX_RD_ATOMIC, Integer.highestOneBit(Math.max(1, started)));
      Raw.putByte(attr + IbvQpAttr.TIMEOUT, options.ackTimeout());
      Raw.putByte(attr + IbvQpAttr.RETRY_CNT, options.retries());
      Raw.putByte(attr + IbvQpAttr.RNR_RETRY, options.rnrRetries());
      Libibverbs.check("ibv_modify_qp to RTS", modify(device, pair, attr, Ibv.QPS_RTS, mask));
      IgnoredOptions.report(device, QueuePairs.qp(pair), port, options);
      return new ReadDepths(started, served);
    }
  }

  /** Has RDMA CM fill in the attributes for a state, and returns their mask, which follows them. */
  private static int ask(Librdmacm cm, long id, long attr, int state) {
    Raw.putInt(attr + IbvQpAttr.QP_STATE, state);
    Errno.check("rdma_init_qp_attr", cm.initQpAttr.system(id, attr, attr + IbvQpAttr.SIZEOF));
    return Raw.getInt(attr + IbvQpAttr.SIZEOF);
  }

  static void halt(OpenDevice device, long pair, Quirks quirks, AsyncEvents events) {
    int before = lastState(pair);
    if (before == Ibv.QPS_RESET) {
      return;
    }
    int errno = enter(device, pair, Ibv.QPS_ERR);
    Libibverbs.checkUnlessGone("ibv_modify_qp to ERR", errno);
    // A reset would drop a shared receive that is half filled, where the error state completes it.
    if (!QueuePairs.sharesReceives(pair)) {
      if (quirks.stopsOnlyOnReset()) {
        Libibverbs.checkUnlessGone("ibv_modify_qp to RESET", enter(device, pair, Ibv.QPS_RESET));
      }
    } else if (errno == 0 && before != Ibv.QPS_INIT && !Vendors.isSoftRoce(device)) {
      events.awaitLastWqe(device, QueuePairs.qp(pair));
    }
  }

  /**
   * Ends a halted queue pair's flushes, for which its completion queues have no room. Not sooner,
   * since providers remove a queue pair's completions when it is reset. Returns false if it did
   * nothing.
   */
  static boolean finishHalt(OpenDevice device, long pair) {
    if (lastState(pair) != Ibv.QPS_ERR || Vendors.isSoftRoce(device)) {
      return false;
    }
    Libibverbs.checkUnlessGone("ibv_modify_qp to RESET", enter(device, pair, Ibv.QPS_RESET));
    return true;
  }

  static void reset(OpenDevice device, long pair) {
    Libibverbs.check("ibv_modify_qp to RESET", enter(device, pair, Ibv.QPS_RESET));
    int errno = tryInitialize(device, pair);
    // irdma takes RESET for the error state, which it never leaves.
    if (Math.abs(errno) == Errno.EINVAL || Vendors.isErdma(device)) {
      QueuePairs.replace(device, pair);
      errno = tryInitialize(device, pair);
    }
    Libibverbs.check("ibv_modify_qp to INIT", errno);
  }

  /** Returns the state that the library last set or saw, since mana cannot be asked for it. */
  private static int lastState(long pair) {
    return Raw.getInt(QueuePairs.qp(pair) + IbvQp.STATE);
  }

  /** Asks the device for the state of an {@code ibv_qp}; no answer counts as the error state. */
  static int state(OpenDevice device, long qp) {
    try (Scratch attr = new Scratch(IbvQpAttr.SIZEOF + IbvQpInitAttr.SIZEOF)) {
      int errno =
          (int)
              device.verbs.queryQp.call(
                  qp, attr.address(), Ibv.QP_STATE, attr.address() + IbvQpAttr.SIZEOF);
      return errno == 0 ? Raw.getInt(attr.address() + IbvQpAttr.QP_STATE) : Ibv.QPS_ERR;
    }
  }

  private static int enter(OpenDevice device, long pair, int state) {
    try (Scratch attr = new Scratch(IbvQpAttr.SIZEOF)) {
      return modify(device, pair, attr.address(), state, Ibv.QP_STATE);
    }
  }

  private static int modify(OpenDevice device, long pair, long attr, int state, int mask) {
    Raw.putInt(attr + IbvQpAttr.QP_STATE, state);
    return (int) device.verbs.modifyQp.call(QueuePairs.qp(pair), attr, mask);
  }
}
