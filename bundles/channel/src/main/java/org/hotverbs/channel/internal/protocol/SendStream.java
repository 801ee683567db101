package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** What a channel has sent, kept until the peer has it so that another link can send it again. */
public final class SendStream {
  /** All that had been sent at some moment. */
  public record Mark(long position, long largeMessages) {}

  private final ChannelProtocol protocol;
  private final Budget budget;
  private final RecordRing records;
  private final Staging staging;
  final LargeMessages large = new LargeMessages();
  private long maxUndelivered = Long.MAX_VALUE;

  private int firstCredit;
  private int credit;
  private long transmitted;
  private long consumed;
  private long awaited;
  private long awaitedLarge;

  private long messageBytes;

  /** The last message that asked for room found no credit. */
  private boolean lacksCredit;

  private boolean finished;
  private boolean finishTold;

  SendStream(ChannelProtocol protocol, Budget budget) {
    this.protocol = protocol;
    this.budget = budget;
    records = new RecordRing(budget);
    staging = new Staging(budget, () -> {});
  }

  /**
   * Returns whether a copy of a message can be added now. If not, it has asked for what is missing.
   *
   * @param verified whether a large message also waits until its memory is registered, so that a
   *     refusal reaches the caller and not the link
   * @throws RdmaException if the JVM or the device has refused memory
   */
  public boolean makeRoom(int length, boolean verified) {
    if (undeliveredBytes() + length > maxUndelivered) {
      askForAnswer();
      return false;
    } else if (!makeRoomForRecord(length)) {
      return false;
    } else if (!Packet.isLarge(length)) {
      return true;
    }
    if (staging.makeRoom(length, false)) {
      return !verified || protocol.register(staging);
    }
    // With more under way than that, word comes unasked.
    if (large.sent() - large.pulled() < Packet.MAX_UNTOLD_MESSAGES
        && large.unpulledBytes() < Packet.MAX_UNTOLD_BYTES) {
      askForPulls();
    }
    return false;
  }

  /**
   * Returns whether there is memory for large messages of a length, even if others fill it now. If
   * not, it has asked for some.
   */
  public boolean prepareStaging(int length) {
    return !staging.isEmpty() || staging.makeRoom(length, false);
  }

  /** Returns how many bytes of records the peer holds at most. */
  public int credit() {
    return credit;
  }

  /** As {@link #makeRoom}, for a large message that stays where it is. */
  public boolean makeRoomForRecord(int length) {
    lacksCredit = Packet.recordBytes(length) > creditLeft();
    if (lacksCredit) {
      return false;
    } else if (records.makeRoom(length)) {
      if (Packet.isLarge(length)) {
        large.makeRoom();
      }
      return true;
    }
    askForAnswer();
    return false;
  }

  /** Copies the rest of a buffer as one message, which there is room for. */
  public void add(ByteBuffer message, int length) {
    int from = message.position();
    copy(begin(length), length, message, from, length);
    message.position(from + length);
  }

  /** Copies the next bytes of a gathering write as one message, which there is room for. */
  public void add(Gather source, int length) {
    long at = begin(length);
    for (int left = length; left > 0; ) {
      ByteBuffer part = source.buffer();
      int bytes = Math.min(left, part.limit() - source.position());
      copy(at, length, part, source.position(), bytes);
      source.skip(bytes);
      at += bytes;
      left -= bytes;
    }
  }

  /** Adds a large message that stays where it is. The outcome hears when the peer has it. */
  public void addInPlace(Region region, int offset, int length, Outcome outcome) {

    messageBytes += length;
    addLargeRecord(region, offset, length, outcome);
    askForPulls();
  }

  /** Ends the stream after what has been added. */
  public void finish() {
    finished = true;
  }

  /** Has the peer say at once what it has, and returns what it must have to have all. */
  public Mark awaitAll() {
    askForAnswer();
    return new Mark(records.end(), large.sent());
  }

  public boolean isDelivered(Mark mark) {
    return records.start() >= mark.position && large.pulled() >= mark.largeMessages;
  }

  public boolean isDelivered() {
    return records.isEmpty() && large.pulled() == large.sent();
  }

  /** Takes the peer's word for how many bytes of records and how many large messages it has. */
  public void acknowledge(long received, long pulled) {
    while (records.start() < Math.min(received, records.end())) {
      records.removeFirst();
    }
    if (records.start() != received || pulled < large.pulled() || pulled > large.sent()) {
      throw new Violation(
          "it acknowledged what was not sent: received=" + received + " pulled=" + pulled);
    }
    transmitted = Math.max(transmitted, received);
    while (large.pulled() < pulled) {
      Outcome outcome = large.removeFirst();
      if (outcome != null) {
        protocol.responder.afterAnswers(() -> outcome.ended(null));
      } else {
        staging.removeFirst();
      }
    }
    if (maxUndelivered != Long.MAX_VALUE) {
      records.keepFrom(large.firstRecord());
    }
  }

  /** Bounds {@link #undelivered}, and keeps what that needs. */
  public void limitUndelivered(int bytes) {
    maxUndelivered = bytes;
  }

  /**
   * Returns a copy of all messages from the first that the peer could not read if the channel ended
   * now. The peer has small ones behind a large one that it lacks, and cannot reach them.
   */
  public ByteBuffer undelivered() {
    ByteBuffer bytes = ByteBuffer.allocate((int) undeliveredBytes());
    int at = 0;
    long position = large.pulledBytes();
    for (long record = records.oldest(); record < records.end(); record = records.next(record)) {
      int length = records.intAt(record);
      if (Packet.isLarge(length)) {
        bytes.put(
            at,
            staging.region().bytes(),
            Objects.requireNonNull(large.at(position)).offset,
            length);
        position += length;
      } else {
        records.get(record + Packet.RECORD_BODY, bytes, at, length);
      }
      at += length;
    }
    return bytes.limit(at);
  }

  private long undeliveredBytes() {
    return records.end() - records.oldest() + large.unpulledBytes();
  }

  /** Returns the length of all messages that were added. */
  public long messageBytes() {
    return messageBytes;
  }

  /** Returns the bytes that have yet to leave, or with no link those that may have to again. */
  public long backlog(boolean hasLink) {
    return large.unpulledBytes() + records.end() - (hasLink ? transmitted : records.start());
  }

  public long creditLeft() {
    return credit - (records.end() - consumed);
  }

  /** Returns whether only the peer's application can make room. */
  public boolean waitsForReader() {
    return lacksCredit || large.unpulledBytes() > 0;
  }

  /** Returns a number that grows whenever something leaves, or is taken by the peer. */
  public long movement() {
    return transmitted + consumed + large.pulled() + large.pushed();
  }

  /** Returns how many bytes of large messages the peer has. */
  public long pulledBytes() {
    return large.pulledBytes();
  }

  void grant(int creditBytes) {
    firstCredit = creditBytes;
    credit = Math.max(credit, creditBytes);
  }

  void fitTo(int pathBytes, int maxStagingBytes) {
    staging.fitTo(pathBytes, maxStagingBytes);
  }

  /** Returns whether the peer has been sent the record that ends at a position. */
  boolean hasTransmitted(long recordEnd) {
    return recordEnd <= transmitted;
  }

  void credit(long peerConsumed, int moreCredit) {
    if (peerConsumed < consumed || peerConsumed > records.start()) {
      throw new Violation("it gave credit for what it has not received: consumed=" + peerConsumed);
    }
    int now =
        Math.max(credit, Math.min(ConnectionParameters.MAX_CREDIT_BYTES, firstCredit + moreCredit));
    lacksCredit &= peerConsumed == consumed && now == credit;
    credit = now;
    consumed = peerConsumed;
  }

  public long unsentBytes() {
    return records.end() - transmitted;
  }

  boolean owesFinish() {
    return finished && !finishTold;
  }

  /** Makes a packet of the next whole records that fit, if wanted, and returns their size. */
  int fill(ByteBuffer packet, int at, int maxBytes, boolean withRecords) {
    long end = transmitted;
    while (withRecords
        && end < records.end()
        && records.next(end) - transmitted <= maxBytes - Packet.BODY) {
      end = records.next(end);
    }
    boolean last = withRecords && finished && end == records.end();
    finishTold |= last;
    Packet.describe(packet, at, Packet.RECORDS, last ? Packet.FINISHED : 0, transmitted);
    int length = (int) (end - transmitted);
    if (length > 0) {
      records.get(transmitted, packet, at + Packet.BODY, length);
    }
    transmitted = end;
    return length;
  }

  void rewind() {
    transmitted = records.start();
    finishTold = false;
  }

  boolean wantsAnswer() {
    return awaited > records.start();
  }

  /** Returns a number that grows whenever the peer gets more. */
  long progress() {
    return records.start() + large.pulled();
  }

  boolean awaitsPull() {
    return awaitedLarge > large.pulled();
  }

  void yieldIfContended() {
    if (!staging.isEmpty() && budget.isContended()) {
      askForPulls();
    }
    staging.yieldIfContended();
  }

  /** Gives back the memory that holds no message. */
  public void trim() {
    askForAnswer(); // The peer may have all, and no reason to say so.
    records.trim();
    staging.trim();
  }

  /** Gives up what the peer has not taken. No link can reach it any more. */
  void release(RdmaException cause) {
    large.failAll(cause);
    staging.release(true);
    records.free();
  }

  private void askForPulls() {
    if (!awaitsPull() && large.sent() > large.pulled() && protocol.inBand() != null) {
      protocol.receives.oweHeader();
    }
    awaitedLarge = large.sent();
  }

  private void askForAnswer() {
    askForPulls();
    if (awaited < records.end() && !records.isEmpty()) {
      awaited = records.end();
      protocol.receives.oweHeader();
    }
  }

  /** Adds a message's record, and returns where its bytes go: in the staging, or in the stream. */
  private long begin(int length) {
    messageBytes += length;
    return Packet.isLarge(length) ? stage(length) : records.add(length) + Packet.RECORD_BODY;
  }

  private void copy(long at, int messageLength, ByteBuffer part, int from, int bytes) {
    if (Packet.isLarge(messageLength)) {
      staging.region().bytes().put((int) at, part, from, bytes);
    } else {
      records.put(at, part, from, bytes);
    }
  }

  private int stage(int length) {

    int offset = staging.add(length);
    addLargeRecord(staging.region(), offset, length, null);
    return offset;
  }

  private void addLargeRecord(Region region, int offset, int length, @Nullable Outcome outcome) {
    long record = records.add(length);
    long position = large.add(region, offset, length, records.end(), outcome);

    records.putInt(record + Packet.RECORD_POSITION_HIGH, (int) (position >>> Integer.SIZE));
    records.putInt(record + Packet.RECORD_POSITION_LOW, (int) position);
  }
}
