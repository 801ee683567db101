package org.hotverbs.channel;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reusable batch that an {@link ArrivalQueue} fills. One thread at a time may use it. */
public final class Arrivals {
  /** What an arrival reports. Later releases may add kinds. */
  public enum Kind {
    MESSAGE,
    /**
     * A message that was too long: the buffer has its start, and {@link Arrivals#lost} counts the
     * rest.
     */
    TRUNCATED,
    /** A message whose channel ended while it was landing. Its bytes mean nothing. */
    INCOMPLETE,
    /** A buffer that was taken back. */
    CANCELLED,
    /** A channel has ended or failed, and has no more messages. No buffer is meant. */
    CHANNEL_ENDED,
    /** A channel's peer has shut its output, and has no more messages. No buffer is meant. */
    INPUT_ENDED
  }

  private final Kind[] kinds;
  private final @Nullable Channel[] channels;
  private final long[] ids;
  private final int[] offsets;
  private final int[] lengths;
  private final int[] lost;
  private final boolean[] released;
  private int size;

  /** Makes a batch for at most {@code capacity} arrivals a poll. */
  public Arrivals(int capacity) {
    kinds = new Kind[ChannelOptions.within("capacity", capacity, 1, 1 << 20)];
    channels = new Channel[capacity];
    ids = new long[capacity];
    offsets = new int[capacity];
    lengths = new int[capacity];
    lost = new int[capacity];
    released = new boolean[capacity];
  }

  public int capacity() {
    return ids.length;
  }

  public int size() {
    return size;
  }

  public Kind kind(int index) {
    return kinds[Objects.checkIndex(index, size)];
  }

  /** Returns the channel concerned, or null for a cancelled buffer. */
  public @Nullable Channel channel(int index) {
    return channels[Objects.checkIndex(index, size)];
  }

  /** Returns the id that the buffer was posted with. */
  public long id(int index) {
    return ids[Objects.checkIndex(index, size)];
  }

  /** Returns where the message starts in the buffer's {@link Memory}. */
  public int offset(int index) {
    return offsets[Objects.checkIndex(index, size)];
  }

  /** Returns how many bytes of the message are in the buffer. */
  public int length(int index) {
    return lengths[Objects.checkIndex(index, size)];
  }

  /** Returns how many bytes of the message did not fit. */
  public int lost(int index) {
    return lost[Objects.checkIndex(index, size)];
  }

  /** Returns whether this is the buffer's last arrival, which hands it back. */
  public boolean released(int index) {
    return released[Objects.checkIndex(index, size)];
  }

  /** Empties the batch. Every poll does this first. */
  public void clear() {
    size = 0;
  }

  /** Appends an arrival. This is for arrival queues, and for tests that stand in for one. */
  public void add(
      Kind kind,
      @Nullable Channel channel,
      long id,
      int offset,
      int length,
      int lostBytes,
      boolean last) {
    kinds[size] = kind;
    channels[size] = channel;
    ids[size] = id;
    offsets[size] = offset;
    lengths[size] = length;
    lost[size] = lostBytes;
    released[size] = last;
    size++;
  }
}
