package org.hotverbs.transfer.internal.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * Offers up to 16 blocks of one file, for the receiver to read. With {@link Response} it is all of
 * the bare protocol.
 *
 * @param id the slot in the high 16 bits, and a sequence number in the low ones
 */
public record Request(int id, int file, List<Segment> segments) implements Message.AboutFile {
  public static final int BYTES = 392;
  public static final int MAX_SEGMENTS = 16;
  public static final int MAX_SEGMENT_BYTES = 64 << 10;
  public static final int MAX_DATA_BYTES = MAX_SEGMENTS * MAX_SEGMENT_BYTES;

  /** Requests in flight. */
  public static final int SLOTS = 16;

  private static final int HEADER_BYTES = 8;
  private static final int SEGMENT_BYTES = 24;

  /** A block at an address under a key, which belongs at an offset in the file. */
  public record Segment(int key, int length, long address, long offset) {}

  /** Cuts bytes that lie in one piece into segments. */
  public static Request offering(
      int slot, int sequence, int file, Segment whole, int segmentBytes) {
    List<Segment> segments = new ArrayList<>();
    for (int at = 0; at < whole.length(); at += segmentBytes) {
      segments.add(
          new Segment(
              whole.key(),
              Math.min(segmentBytes, whole.length() - at),
              whole.address() + at,
              whole.offset() + at));
    }
    return new Request(slot << Short.SIZE | (sequence & 0xffff), file, segments);
  }

  /**
   * Reads a request whose segments follow each other in the file, and which is all that remains of
   * the buffer.
   */
  public static Request read(ByteBuffer bytes) throws Violation {
    if (bytes.remaining() != BYTES) {
      throw new Violation("a request has " + BYTES + " bytes: length=" + bytes.remaining());
    }
    ByteBuffer in = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
    int id = in.getInt();
    int count = Short.toUnsignedInt(in.getShort());
    int file = Short.toUnsignedInt(in.getShort());
    if (slotOf(id) >= SLOTS || count < 1 || count > MAX_SEGMENTS) {
      throw new Violation(
          "a request has one of "
              + SLOTS
              + " slots and 1 to "
              + MAX_SEGMENTS
              + " segments: slot="
              + slotOf(id)
              + " segments="
              + count);
    }
    List<Segment> segments = new ArrayList<>(count);
    long end = 0;
    for (int i = 0; i < count; i++) {
      Segment segment = new Segment(in.getInt(), in.getInt(), in.getLong(), in.getLong());
      boolean follows = i == 0 || segment.offset() == end;
      end = segment.offset() + segment.length();
      if (!follows
          || segment.length() < 1
          || segment.length() > MAX_SEGMENT_BYTES
          || segment.offset() < 0
          || end < 0
          || segment.address() < 0
          || segment.address() + segment.length() < 0) {
        throw new Violation(
            "a segment has 1 to "
                + MAX_SEGMENT_BYTES
                + " bytes and follows the one before: "
                + segment);
      }
      segments.add(segment);
    }
    return new Request(id, file, segments);
  }

  public void write(ByteBuffer bytes) {
    ByteBuffer out =
        bytes
            .order(ByteOrder.LITTLE_ENDIAN)
            .putInt(id)
            .putShort((short) segments.size())
            .putShort((short) file);
    segments.forEach(
        segment ->
            out.putInt(segment.key())
                .putInt(segment.length())
                .putLong(segment.address())
                .putLong(segment.offset()));
    out.put(new byte[BYTES - HEADER_BYTES - segments.size() * SEGMENT_BYTES]);
  }

  public int slot() {
    return slotOf(id);
  }

  public long offset() {
    return segments.get(0).offset();
  }

  public int length() {
    return segments.stream().mapToInt(Segment::length).sum();
  }

  /**
   * Returns the segments with neighbours in the sender's memory joined, so that each takes one
   * read.
   */
  public List<Segment> runs() {
    List<Segment> runs = new ArrayList<>();
    Segment run = segments.get(0);
    for (Segment next : segments.subList(1, segments.size())) {
      if (next.key() == run.key() && next.address() == run.address() + run.length()) {
        run = new Segment(run.key(), run.length() + next.length(), run.address(), run.offset());
      } else {
        runs.add(run);
        run = next;
      }
    }
    runs.add(run);
    return runs;
  }

  static int slotOf(int id) {
    return id >>> Short.SIZE;
  }
}
