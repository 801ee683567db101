package org.hotverbs.manager.internal.handles;

import java.util.Objects;
import java.util.stream.Stream;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.RequestExtension;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/** The sending side of a queue pair. */
final class SendQueue extends WorkQueue<SendBatch> {
  private static final Feature[] FEATURE_BY_OPCODE = {
    Feature.SEND, Feature.WRITE, Feature.READ, Feature.COMPARE_AND_SWAP, Feature.FETCH_AND_ADD
  };

  private static final int SENDS = 1 << Opcode.SEND.ordinal();
  private static final int WRITES = 1 << Opcode.WRITE.ordinal();
  private static final int READS = 1 << Opcode.READ.ordinal();

  private final QueuePairHandle owner;
  private final int inlineBytes;
  private final long maxSendBytes;
  // A swap never takes a feature away, so those of the first driver hold for good.
  private final int features;
  private final int plainOpcodes;
  private final long maxPlainBytes;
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
    this.plainOpcodes =
        Stream.of(Opcode.SEND, Opcode.WRITE, Opcode.READ)
            .filter(
                opcode ->
                    !owner.connectionless
                        && context.binding.capabilities().has(FEATURE_BY_OPCODE[opcode.ordinal()]))
            .mapToInt(opcode -> 1 << opcode.ordinal())
            .sum();
    this.maxPlainBytes = Math.min(maxSendBytes, context.binding.capabilities().maxMessageBytes());
  }

  @Override
  void requireReady() {
    owner.require(QueuePair.State.CONNECTED);
  }

  @Override
  int stage(SendBatch batch, int request, int place, int most) {
    int plain = stagePlain(batch, request, place, most);
    if (plain == 0) {
      stageAny(batch, request, place);
      return 1;
    }
    return plain;
  }

  /**
   * The quick way for a run of valid sends, writes or reads, each of one piece of the same regions.
   * It declines all else, and leaves it to {@link #stageAny} to say what is wrong. One look at the
   * regions serves the run, since closing one waits for the posts that are inside their gates.
   */
  private int stagePlain(SendBatch batch, int request, int place, int most) {
    RemoteRegion given = batch.remote(request);
    if (!(batch.memory(request, 0) instanceof RegionHandle region) || !isOpenHere(region)) {
      return 0;
    }
    ImportHandle remote =
        given instanceof ImportHandle imported && isOpenHere(imported) ? imported : null;
    int opcodes =
        plainOpcodes & (remote == null ? SENDS : region.writable ? WRITES | READS : WRITES);
    if (!stageIfPlain(batch, request, place, region, remote, opcodes)) {
      return 0;
    }
    return most == 1 ? 1 : stageRest(batch, request, place, most, region, remote, opcodes);
  }

  private int stageRest(
      SendBatch batch,
      int request,
      int place,
      int most,
      RegionHandle region,
      @Nullable ImportHandle remote,
      int opcodes) {
    int count = 1;
    while (count < most
        && stageIfPlain(batch, request + count, place + count, region, remote, opcodes)) {
      count++;
    }
    return count;
  }

  private boolean isOpenHere(Child handle) {
    return handle.context == context && !handle.isClosed();
  }

  private boolean stageIfPlain(
      SendBatch batch,
      int request,
      int place,
      RegionHandle region,
      @Nullable ImportHandle remote,
      int opcodes) {
    Opcode opcode = batch.opcode(request);
    int flags = batch.flags(request);
    long offset = batch.offset(request, 0);
    int length = batch.length(request, 0);
    long remoteOffset = batch.remoteOffset(request);
    if (batch.segments(request) != 1
        || batch.memory(request, 0) != region
        || batch.remote(request) != remote
        || (opcodes & 1 << opcode.ordinal()) == 0
        || (flags & ~(SendBatch.SIGNALLED | SendBatch.FENCED)) != 0
        || length > maxPlainBytes
        || !covers(region.length(), offset, length)
        || (remote != null && !covers(remote.length(), remoteOffset, length))) {
      return false;
    }
    long token =
        ledger.prepare(
            place, batch.id(request), opcode, length, (flags & SendBatch.SIGNALLED) != 0);
    requests.setRequest(place, token, opcode, signalIfDue(flags, (int) token), length, 1);
    requests.setOperands(place, 0, 0);
    requests.setSegment(place, 0, region.address + offset, length, region.key);
    requests.setRemote(
        place, remote == null ? 0 : remote.address + remoteOffset, remote == null ? 0 : remote.key);
    return true;
  }

  private static boolean covers(long bytes, long offset, int length) {
    return length > 0 && offset >= 0 && offset <= bytes - length;
  }

  private void stageAny(SendBatch batch, int request, int place) {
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
  private int signalIfDue(int flags, int ticket) {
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
  Runnable stopTask(String cause) {
    return owner.failureOfThisConnection(cause);
  }
}
