package org.hotverbs.driver.urma;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.driver.urma.Records.Completion;
import org.hotverbs.driver.urma.Records.Pair;
import org.hotverbs.driver.urma.Records.Receiver;
import org.hotverbs.driver.urma.Records.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Requests;

/**
 * The life of a queue pair: a jetty (RC) or a jfs (RM), with a jfr. URMA cannot empty either, so a
 * reset makes new ones.
 */
final class Pairs {
  private static final int SHARE_JFR = 1;
  private static final int JFS_MASK_STATE = 1;
  private static final int JETTY_MASK_STATE = 2;
  private static final int STATE_ERROR = 3;
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(1);
  private static final long DRAIN_PAUSE_NANOS = 20_000;
  private static final ConnectOptions DEFAULTS = ConnectOptions.builder().build();

  private final Urma urma;
  private final Holdings holdings;
  private final long root;
  private final Limits limits;
  private final Receivers receivers;
  private final Targets targets;
  private final Jfcs jfcs;
  private final Priorities priorities;

  Pairs(
      Urma urma,
      Holdings holdings,
      long root,
      Limits limits,
      Receivers receivers,
      Targets targets,
      Jfcs jfcs) {
    this.urma = urma;
    this.holdings = holdings;
    this.root = root;
    this.limits = limits;
    this.receivers = receivers;
    this.targets = targets;
    this.jfcs = jfcs;
    priorities = new Priorities(urma, root);
  }

  static boolean isJetty(long pair) {
    return Raw.getInt(pair + Pair.MODE) == Urma.MODE_RC;
  }

  long create(long context, QueuePairSpec spec, int mode) {
    int number = Raw.getInt(root + Root.LAST_NUMBER) + 1;
    if (number < 0) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED,
          "all queue pair numbers have been used: bind the device again");
    }
    Raw.putInt(root + Root.LAST_NUMBER, number);
    int depth = limits.jfsDepth(spec.sendDepth());
    int batch = Math.min(depth, limits.jfsDepth(Requests.MAX_BATCH));
    int requestBytes = batch * Posts.stride(spec.maxSegments());
    long pair = holdings.allocate(Pair.BYTES + requestBytes + depth * Long.BYTES);
    Raw.putLong(pair + Pair.CONTEXT, context);
    Raw.putLong(pair + Pair.COMPLETION, spec.sendCompletionQueue());
    Raw.putInt(pair + Pair.NUMBER, number);
    Raw.putInt(pair + Pair.MODE, mode);
    Raw.putInt(pair + Pair.DEPTH, depth);
    Raw.putInt(pair + Pair.SEGMENTS, spec.maxSegments());
    Raw.putInt(pair + Pair.INLINE_BYTES, spec.inlineBytes());
    Raw.putInt(pair + Pair.BATCH, batch);
    Raw.putLong(pair + Pair.REQUESTS, pair + Pair.BYTES);
    Raw.putLong(pair + Pair.TOKENS, pair + Pair.BYTES + requestBytes);
    try {
      Raw.putLong(
          pair + Pair.RECEIVER,
          spec.sharedReceiveQueue()
              .orElseGet(
                  () ->
                      receivers.create(
                          context,
                          spec.receiveCompletionQueue(),
                          spec.receiveDepth(),
                          spec.maxSegments(),
                          mode,
                          number)));
      Raw.putByte(pair + Pair.OWNS_RECEIVER, spec.sharedReceiveQueue().isEmpty() ? 1 : 0);
      createSender(pair, 0, timing(pair, DEFAULTS, 0));
    } catch (RuntimeException e) {
      destroy(pair);
      throw e;
    }
    return pair;
  }

  void connect(long pair, QueueAddress peer, ConnectOptions options, int serviceLevel) {
    long target = targets.importJetty(Raw.getLong(pair + Pair.CONTEXT), peer);
    try {
      int timing = timing(pair, options, serviceLevel);
      if (timing != Raw.getInt(pair + Pair.TIMING) || Raw.getLong(pair + Pair.SENDER) == 0) {
        // A jetty's timers are fixed at birth. Its successor takes its id, which the peer may have.
        deleteSender(pair);
        unlink(pair);
        createSender(pair, Raw.getInt(pair + Pair.ID + Abi.JettyId.ID), timing);
      }
      long jetty = Raw.getLong(pair + Pair.SENDER);
      Urma.check("bind_jetty", urma.bindJetty.call(jetty, target));
      holdings.hold(urma.unbindJetty, jetty);
      Raw.putLong(pair + Pair.TARGET, target);
    } catch (RuntimeException e) {
      holdings.release(urma.unimportJetty, target);
      throw e;
    }
  }

  void halt(long pair) {
    if (Raw.getByte(pair + Pair.HALTED) != 0) {
      return;
    }
    Raw.putByte(pair + Pair.HALTED, 1);
    long receiver = Raw.getLong(pair + Pair.RECEIVER);
    long sender = Raw.getLong(pair + Pair.SENDER);
    boolean drained = sender == 0 || drain(pair, sender);
    boolean stopped = !ownsReceiver(pair) || receivers.halt(receiver);
    if (!drained || !stopped) {
      // Nothing else keeps the device from the memory.
      deleteSender(pair);
      if (ownsReceiver(pair)) {
        receivers.deleteAtOnce(receiver);
      }
    }
  }

  void reset(long pair) {
    deleteSender(pair);
    unlink(pair);
    if (ownsReceiver(pair)) {
      receivers.renew(
          Raw.getLong(pair + Pair.CONTEXT),
          Raw.getLong(pair + Pair.RECEIVER),
          Raw.getInt(pair + Pair.MODE),
          Raw.getInt(pair + Pair.NUMBER));
    }
    createSender(pair, 0, timing(pair, DEFAULTS, 0));
  }

  void destroy(long pair) {
    deleteSender(pair);
    unlink(pair);
    if (ownsReceiver(pair)) {
      receivers.destroy(Raw.getLong(pair + Pair.RECEIVER));
    }
    holdings.free(pair);
  }

  /**
   * Stops the sender, waits for its end marker, and empties it. The manager reports the requests.
   */
  private boolean drain(long pair, long sender) {
    boolean jetty = isJetty(pair);
    long completion = Raw.getLong(pair + Pair.COMPLETION);
    int atOnce = Math.min(Raw.getInt(pair + Pair.DEPTH), Jfcs.RECORDS_AT_ONCE);
    try (Scratch attr = new Scratch(Abi.JettyAttr.BYTES);
        Scratch records = new Scratch(atOnce * Abi.Cr.BYTES)) {
      Raw.putInt(
          attr.address() + (jetty ? Abi.JettyAttr.MASK : Abi.JfsAttr.MASK),
          jetty ? JETTY_MASK_STATE : JFS_MASK_STATE);
      Raw.putInt(attr.address() + (jetty ? Abi.JettyAttr.STATE : Abi.JfsAttr.STATE), STATE_ERROR);
      boolean stopping =
          (int) (jetty ? urma.modifyJetty : urma.modifyJfs).call(sender, attr.address()) == 0;
      long end = System.nanoTime() + DRAIN_TIMEOUT.toNanos();
      for (jfcs.stash(completion); Raw.getInt(pair + Pair.DRAINED) == 0; jfcs.stash(completion)) {
        if (!stopping || end - System.nanoTime() < 0) {
          return false;
        }
        LockSupport.parkNanos(DRAIN_PAUSE_NANOS);
      }
      int left = Raw.getInt(pair + Pair.DEPTH);
      int flushed;
      do {
        flushed =
            (int) (jetty ? urma.flushJetty : urma.flushJfs).call(sender, atOnce, records.address());
        left -= flushed;
      } while (flushed > 0 && left >= 0);
      return true;
    }
  }

  /** Makes the jetty or the jfs; an id of 0 leaves the choice to the device. */
  private void createSender(long pair, int id, int timing) {
    long context = Contexts.urmaOf(Raw.getLong(pair + Pair.CONTEXT));
    long receiver = Raw.getLong(pair + Pair.RECEIVER);
    long completion = Raw.getLong(pair + Pair.COMPLETION);
    long jfr = Raw.getLong(receiver + Receiver.JFR);
    int number = Raw.getInt(pair + Pair.NUMBER);
    try (Scratch scratch = new Scratch(Abi.JettyCfg.BYTES)) {
      long cfg = scratch.address();
      long send = cfg + Abi.JettyCfg.JFS_CFG;
      Raw.putInt(send + Abi.JfsCfg.DEPTH, Raw.getInt(pair + Pair.DEPTH));
      Raw.putInt(send + Abi.JfsCfg.TRANS_MODE, Raw.getInt(pair + Pair.MODE));
      Raw.putByte(send + Abi.JfsCfg.MAX_SGE, Raw.getInt(pair + Pair.SEGMENTS));
      Raw.putByte(send + Abi.JfsCfg.MAX_RSGE, 1);
      Raw.putInt(send + Abi.JfsCfg.MAX_INLINE_DATA, Raw.getInt(pair + Pair.INLINE_BYTES));
      Raw.putByte(send + Abi.JfsCfg.PRIORITY, timing >> 16);
      Raw.putByte(send + Abi.JfsCfg.RNR_RETRY, timing >> 8);
      Raw.putByte(send + Abi.JfsCfg.ERR_TIMEOUT, timing);
      Raw.putLong(send + Abi.JfsCfg.JFC, Raw.getLong(completion + Completion.JFC));
      Raw.putLong(send + Abi.JfsCfg.USER_CTX, number);
      long sender;
      if (isJetty(pair)) {
        Raw.putInt(cfg + Abi.JettyCfg.ID, id);
        Raw.putInt(cfg + Abi.JettyCfg.FLAG, SHARE_JFR);
        Raw.putLong(cfg + Abi.JettyCfg.SHARED_JFR, jfr);
        Raw.putLong(cfg + Abi.JettyCfg.SHARED_JFC, Receivers.jfcOf(receiver));
        Raw.putLong(cfg + Abi.JettyCfg.USER_CTX, number);
        sender =
            holdings.hold(
                urma.deleteJetty,
                Urma.created("create_jetty", urma.createJetty.create(context, cfg, 0)));
        int given = Raw.getInt(sender + Abi.Jetty.JETTY_ID + Abi.JettyId.ID);
        if (id != 0 && given != id) {
          holdings.release(urma.deleteJetty, sender);
          throw new RdmaException(
              RdmaException.Kind.UNSUPPORTED,
              "the device cannot change a jetty's timers or service level: reset the queue pair, and connect with the defaults");
        }
        Raw.copy(sender + Abi.Jetty.JETTY_ID, pair + Pair.ID, Abi.JettyId.BYTES);
        Links.add(completion, pair + Pair.SEND_LINK, Links.key(given, true), pair);
        Links.add(
            Raw.getLong(receiver + Receiver.COMPLETION),
            pair + Pair.RECEIVE_LINK,
            Links.key(given, true),
            pair);
      } else {
        sender =
            holdings.hold(
                urma.deleteJfs,
                Urma.created("create_jfs", urma.createJfs.create(context, send, 0)));
        Raw.copy(jfr + Abi.Jfr.JFR_ID, pair + Pair.ID, Abi.JettyId.BYTES);
        Links.add(
            completion,
            pair + Pair.SEND_LINK,
            Links.key(Raw.getInt(sender + Abi.Jfs.JFS_ID + Abi.JettyId.ID), false),
            pair);
      }
      Raw.putLong(pair + Pair.SENDER, sender);
    }
    Raw.putInt(pair + Pair.TIMING, timing);
    Raw.putLong(pair + Pair.RETIRED, Raw.getLong(pair + Pair.POSTED));
    Raw.putByte(pair + Pair.HALTED, 0);
    Raw.putInt(pair + Pair.FAILED, 0);
    Raw.putInt(pair + Pair.DRAINED, 0);
  }

  // Results are ignored: a vanished device fails each call, yet each must be made.
  private void deleteSender(long pair) {
    long sender = Raw.getLong(pair + Pair.SENDER);
    holdings.release(urma.unbindJetty, sender);
    holdings.release(urma.unimportJetty, Raw.getLong(pair + Pair.TARGET));
    if (sender != 0) {
      int id =
          Raw.getInt(
              sender + (isJetty(pair) ? Abi.Jetty.JETTY_ID : Abi.Jfs.JFS_ID) + Abi.JettyId.ID);
      long sends = Raw.getLong(pair + Pair.COMPLETION);
      long receives = Raw.getLong(Raw.getLong(pair + Pair.RECEIVER) + Receiver.COMPLETION);
      // The delete drops all records with this number, also those of a message queue pair's jfr.
      jfcs.stash(sends);
      jfcs.stash(receives);
      holdings.release(isJetty(pair) ? urma.deleteJetty : urma.deleteJfs, sender);
      jfcs.deleteDeferredJfr(sends, id);
      jfcs.deleteDeferredJfr(receives, id);
    }
    Raw.putLong(pair + Pair.SENDER, 0);
    Raw.putLong(pair + Pair.TARGET, 0);
  }

  private static void unlink(long pair) {
    Links.remove(Raw.getLong(pair + Pair.COMPLETION), pair + Pair.SEND_LINK);
    long receiver = Raw.getLong(pair + Pair.RECEIVER);
    if (receiver != 0) {
      Links.remove(Raw.getLong(receiver + Receiver.COMPLETION), pair + Pair.RECEIVE_LINK);
    }
  }

  private static boolean ownsReceiver(long pair) {
    return Raw.getByte(pair + Pair.OWNS_RECEIVER) != 0;
  }

  /**
   * Packs what a sender is born with: its priority, its RNR retries and its timeout, a byte each.
   */
  private int timing(long pair, ConnectOptions options, int serviceLevel) {
    return priorities.of(Raw.getLong(pair + Pair.CONTEXT), serviceLevel) << 16
        | options.rnrRetries() << 8
        | options.ackTimeout();
  }
}
