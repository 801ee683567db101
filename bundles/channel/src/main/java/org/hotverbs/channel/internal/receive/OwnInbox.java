package org.hotverbs.channel.internal.receive;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.protocol.Budget;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.protocol.Inbox;
import org.hotverbs.channel.internal.protocol.Outcome;
import org.hotverbs.channel.internal.protocol.RecordRing;
import org.hotverbs.channel.internal.protocol.Staging;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The inbox of a channel that shares none. It reads large messages ahead of the application, as far
 * as its memory allows; the others wait at their sender.
 */
public final class OwnInbox implements Inbox, Outcome {
  private final ChannelProtocol protocol;
  private final Consumer<String> fail;
  private final Budget budget;
  private final RecordRing records;
  private final Staging staging;

  /** The position of the first record that has not been looked at for reading ahead. */
  private long scanned;

  /** How many of the staged messages are whole, and how many are being read. */
  private int arrived;

  private int reading;

  /** How much of the first message a stream has taken. */
  private int skipped;

  /** The length of the message that was turned away. */
  private int refusedLength;

  /** The application has asked for the first message, which is large and has no memory yet. */
  private boolean awaited;

  /** Memory was refused, so nothing is read until the application asks. */
  private boolean halted;

  /** The staged message may be dropped again, so its sender keeps it until it has been taken. */
  private boolean revocable;

  private @Nullable RdmaException shortage;
  private @Nullable ByteBuffer stagingView;
  private int lastLargeLength;
  private boolean lent;
  private boolean ended;
  private boolean discarded;

  public OwnInbox(ChannelProtocol protocol, Budget budget, Consumer<String> fail) {
    this.protocol = protocol;
    this.fail = fail;
    this.budget = budget;
    records = new RecordRing(budget);
    staging = new Staging(budget, () -> stagingView = null);
  }

  @Override
  public boolean take(ByteBuffer packet, int record) {
    int length = packet.getInt(record);
    refusedLength = length;
    try {
      if (!records.makeRoom(length)) {
        return false;
      }
    } catch (OutOfMemoryError e) {
      return false; // The sender keeps the message.
    }
    records.put(records.add(length), packet, record, Packet.recordBytes(length));
    return true;
  }

  /** Returns whether no message is here, not even in part. */
  public boolean isEmpty() {
    return records.isEmpty();
  }

  /**
   * Returns whether {@link #nextLength} has a length or a failure to tell. It asks for memory too.
   */
  public boolean isReadable() {
    if (discarded || records.isEmpty()) {
      return false;
    } else if (arrived > 0 || !Packet.isLarge(records.intAt(records.start()))) {
      return true;
    }
    if (staging.isEmpty() && !awaited && shortage == null && !ended) {
      awaited = true;
      halted = false;
      protocol.changed();
    }
    return shortage != null;
  }

  /**
   * Returns the length of the next message, or {@link Channel#NONE}.
   *
   * @throws RdmaException if there was no memory for it; it stays the next message
   */
  public int nextLength() {
    if (!isReadable()) {
      return Channel.NONE;
    }
    RdmaException cause = shortage;
    if (cause != null) {
      shortage = null;
      throw new RdmaException(
          cause.kind(),
          "there is no memory for the next message, which stays queued: " + cause.getMessage(),
          cause);
    }
    return records.intAt(records.start()) - skipped;
  }

  /** Moves the next message, which is ready, to the buffer's position, as far as it fits. */
  public void moveTo(ByteBuffer into) {
    int length = records.intAt(records.start());
    int bytes = Math.min(length - skipped, into.remaining());
    if (Packet.isLarge(length)) {
      into.put(into.position(), staging.region().bytes(), staging.firstOffset() + skipped, bytes);
    } else {
      records.get(records.start() + Packet.RECORD_BODY + skipped, into, into.position(), bytes);
    }
    into.position(into.position() + bytes);
    skipped += bytes;
    if (skipped == length) {
      removeFirst();
    }
  }

  /**
   * Moves the bytes of all messages that are ready, as far as they fit, and returns their number.
   */
  public int drainTo(ByteBuffer into) {
    int start = into.position();
    while (into.hasRemaining() && !lent && shortage == null && isReadable()) {
      moveTo(into);
    }
    return into.position() - start;
  }

  /** Takes all messages that are ready, as one run of bytes. */
  public ByteBuffer drain() {
    int length = 0;
    int large = 0;
    for (long at = records.start(); !discarded && at < records.end(); at = records.next(at)) {
      if (Packet.isLarge(records.intAt(at)) && large++ == arrived) {
        break;
      }
      length += records.intAt(at);
    }
    ByteBuffer bytes = ByteBuffer.allocate(Math.max(0, length - skipped));
    while (bytes.hasRemaining()) {
      moveTo(bytes);
    }
    return bytes.flip();
  }

  /** Returns a view of the next message, which is ready, where it lies. */
  public ByteBuffer lend() {
    int length = records.intAt(records.start());
    ByteBuffer view;
    if (Packet.isLarge(length)) {
      if (stagingView == null) {
        stagingView = staging.region().bytes().asReadOnlyBuffer();
      }
      view =
          stagingView
              .limit(staging.firstOffset() + length)
              .position(staging.firstOffset() + skipped);
    } else {
      view = records.view(records.start() + Packet.RECORD_BODY + skipped, length - skipped);
    }
    lent = true;
    return view.order(ByteOrder.BIG_ENDIAN);
  }

  public boolean isLent() {
    return lent;
  }

  public void removeFirst() {
    int length = records.intAt(records.start());
    lent = false;
    skipped = 0;
    records.removeFirst();
    scanned = Math.max(scanned, records.start());
    protocol.receives.consumed(length);
    if (Packet.isLarge(length)) {
      arrived--;
      if (revocable) {
        revocable = false;
        protocol.receives.pulled(length);
      }
      staging.removeFirst();
      releaseIfUnneeded();
    }
    if (scanned < records.end()
        || protocol.receives.isPaused()
        || (Packet.isLarge(length) && protocol.inBand() != null)) {
      protocol.changed();
    }
  }

  @Override
  public void ended(@Nullable RdmaException failure) {
    reading--;
    if (failure == null && !ended) {
      arrived++;
      if (!revocable) {
        protocol.receives.pulled(staging.lengthOf(arrived - 1));
      }
    } else if (failure != null && !ended) {
      ended = true; // No later message may take its place.
      fail.accept("cannot read a large message: " + failure.getMessage());
    }
    releaseIfUnneeded();
  }

  @Override
  public void step() {
    if (ended) {
      return;
    }
    if (protocol.receives.isPaused() && records.isHalfEmpty() && records.makeRoom(refusedLength)) {
      protocol.receives.unpause();
    }
    staging.yieldIfContended();
    try {
      readAhead();
    } catch (RdmaException e) {
      shortage = awaited ? e : null;
      awaited = false;
      halted = true;
      protocol.changed(); // Futures and handlers hear of it at the next step.
    }
  }

  @Override
  public int roomAhead() {
    return halted || ended || lastLargeLength == 0 || scanned < records.end()
        ? 0
        : staging.roomFor(lastLargeLength);
  }

  @Override
  public void fitTo(int pathBytes, int maxStagingBytes) {
    staging.fitTo(pathBytes, maxStagingBytes);
  }

  @Override
  public void trim() {
    if (!discarded) {
      records.trim();
      staging.trim();
    }
  }

  @Override
  public void revoke() {
    if (revocable && arrived > 0 && !lent) {
      revocable = false;
      arrived = 0;
      scanned = records.start();
      staging.release(true);
      protocol.changed();
    }
  }

  @Override
  public void end(boolean discard) {
    ended = true;
    shortage = null;
    if (discard && !discarded) {
      discarded = true;
      records.free();
    }
    releaseIfUnneeded();
  }

  private void releaseIfUnneeded() {
    if (reading == 0 && (discarded || (ended && arrived == 0))) {
      staging.release(!lent);
    }
  }

  private void readAhead() {
    for (; !halted && scanned < records.end(); scanned = records.next(scanned)) {
      int length = records.intAt(scanned);
      if (Packet.isLarge(length)) {
        boolean first = staging.isEmpty();
        if (!staging.makeRoom(length, awaited) || (first && !protocol.register(staging))) {
          return;
        }
        protocol.reads.addMessage(
            Packet.position(
                records.intAt(scanned + Packet.RECORD_POSITION_HIGH),
                records.intAt(scanned + Packet.RECORD_POSITION_LOW)),
            length,
            staging.region(),
            staging.offsetFor(length),
            length,
            this);
        lastLargeLength = length;
        staging.add(length);
        revocable = budget.isRevocable();
        reading++;
        awaited = false;
      }
    }
  }
}
