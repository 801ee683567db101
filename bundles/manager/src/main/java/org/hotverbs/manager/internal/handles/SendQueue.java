package org.hotverbs.manager.internal.handles;

import java.util.Objects;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.RequestExtension;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.SendStaging;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/** The sending side of a queue pair. */
final class SendQueue extends WorkQueue<SendBatch> {
  private static final Feature[] FEATURE_BY_OPCODE = {
    Feature.SEND, Feature.WRITE, Feature.READ, Feature.COMPARE_AND_SWAP, Feature.FETCH_AND_ADD
  };

  private final QueuePairHandle owner;
  private final int inlineBytes;
  private final long maxSendBytes;
  // A swap never takes a feature away, so those of the first driver hold for good.
  private final int features;
  private final DirectStager direct;
  private final int signalInterval;
  private int lastSignalled = -1;

  SendQueue(
      QueuePairHandle owner,
      int number,
      CompletionQueueHandle completions,
      QueuePairOptions options) {
    super(
        owner,
        new OrderedLedger(owner, number, options.sendDepth()),
        completions,
        options.maxSegments());
    this.owner = owner;
    this.maxSendBytes = context.binding.capabilities().maxSendBytes();
    // Unsignalled requests of idle queue pairs would keep an overcommitted queue's entries for
    // good.
    this.signalInterval = context.overcommit ? 1 : ledger.depth;
    this.inlineBytes = options.inlineBytes();
    this.features =
        context.binding.capabilities().features().stream()
            .mapToInt(feature -> 1 << feature.ordinal())
            .sum();
    this.direct = new DirectStager(this, owner, inlineBytes);
  }

  @Override
  void requireReady() {
    owner.require(QueuePair.State.CONNECTED);
  }

  @Override
  boolean stageInDriver(Session session, SendBatch batch, int first, int count) {
    int signalledBefore = lastSignalled;
    try {
      if (session instanceof SendStaging driver && direct.stage(driver, batch, first, count)) {
        return true;
      }
    } catch (RuntimeException invalid) {
      // Staging the requests one by one meets the same fault, and knows whom to blame.
    }
    lastSignalled = signalledBefore;
    return false;
  }

  @Override
  void stage(SendBatch batch, int request, int place) {
    Opcode opcode = batch.opcode(request);
    int flags = batch.flags(request);
    boolean outbound = opcode == Opcode.SEND || opcode == Opcode.WRITE;
    require(FEATURE_BY_OPCODE[opcode.ordinal()]);
    long shape = stageSegments(batch, request, place, !outbound);
    int length = (int) (shape >>> 32);
    if ((flags & (SendBatch.INLINE | SendBatch.IMMEDIATE)) != 0) {
      checkExtras(flags, outbound, length);
      if (length == 0) {
        flags &= ~SendBatch.INLINE; // There is nothing to copy, and some devices lack the flag.
      }
    }
    if (owner.connectionless) {
      stageDestination(batch.extension(request), place);
      flags &= ~SendBatch.EXTENDED;
    } else if ((flags & SendBatch.EXTENDED) != 0) {
      RequestExtension extension = Objects.requireNonNull(batch.extension(request));
      require(extension.feature());
      extension.check(opcode, flags, length);
      requests.setExtension(place, extension);
    }
    if (opcode == Opcode.SEND && length > maxSendBytes) {
      throw new IllegalArgumentException(
          "the send is longer than the device allows; use a write: length="
              + length
              + " maxSendBytes="
              + maxSendBytes);
    }
    if (opcode != Opcode.SEND) {
      stageRemote(
          batch.remote(request),
          batch.remoteOffset(request),
          place,
          length,
          !outbound && opcode != Opcode.READ,
          (int) shape);
    }
    requests.setOperands(place, batch.operand(request), batch.expected(request));
    long token =
        ledger.prepare(
            place, batch.id(request), opcode, length, (flags & SendBatch.SIGNALLED) != 0);
    requests.setRequest(place, token, opcode, signalIfDue(flags, (int) token), length, (int) shape);
  }

  /** Only a completion frees room, so a queue full of unsignalled requests gets a hidden one. */
  int signalIfDue(int flags, int ticket) {
    int run = ticket - lastSignalled;
    // A run below 1 means that the last signalled request was withdrawn.
    if ((flags & SendBatch.SIGNALLED) == 0 && run > 0 && run < signalInterval) {
      return flags;
    }
    lastSignalled = ticket;
    return flags | SendBatch.SIGNALLED;
  }

  private void checkExtras(int flags, boolean outbound, int length) {
    if (!outbound) {
      throw new IllegalArgumentException(
          "only sends and writes can be inline or carry immediate data");
    }
    if ((flags & SendBatch.IMMEDIATE) != 0) {
      require(Feature.IMMEDIATE);
    }
    if ((flags & SendBatch.INLINE) != 0 && length > inlineBytes) {
      throw new IllegalArgumentException(
          "the request is too long to be inline; raise inlineBytes: length="
              + length
              + " inlineBytes="
              + inlineBytes);
    }
  }

  private void stageDestination(@Nullable RequestExtension given, int place) {
    if (!(given instanceof DestinationHandle destination) || destination.context != context) {
      throw new IllegalArgumentException(
          "each request on a message queue pair needs with(destination), imported into this context");
    }
    destination.requireOpen("destination");
    requests.setDestination(place, destination.handle);
  }

  private void stageRemote(
      @Nullable RemoteRegion given,
      long offset,
      int place,
      int length,
      boolean atomic,
      int segments) {
    if (!(given instanceof ImportHandle remote) || remote.context != context) {
      throw new IllegalArgumentException("the remote region was not imported into this context");
    }
    remote.requireOpen("remote region");
    if (offset < 0 || offset > remote.length() - length) {
      throw new IllegalArgumentException(
          "the request lies outside the remote region: offset="
              + offset
              + " length="
              + length
              + " region="
              + remote.length());
    }
    long address = remote.address + offset;
    if (atomic && (address % Long.BYTES != 0 || length != Long.BYTES || segments != 1)) {
      throw new IllegalArgumentException(
          "an atomic needs a remote word that is aligned to 8 bytes: offset=" + offset);
    }
    requests.setRemote(place, address, remote.key);
  }

  private void require(Feature feature) {
    if ((features & 1 << feature.ordinal()) == 0) {
      throw context.binding.unsupported(feature);
    }
  }

  @Override
  int submit(Session session) {
    return session.postSend(owner.handle, requests);
  }

  @Override
  int submitStaged(Session session, int count) {
    return ((SendStaging) session).postStaged(owner.handle, count);
  }

  @Override
  Runnable stopTask(String cause) {
    return owner.failureOfThisConnection(cause);
  }
}
