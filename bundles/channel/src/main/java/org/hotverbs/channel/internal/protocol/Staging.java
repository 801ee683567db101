package org.hotverbs.channel.internal.protocol;

import java.util.Objects;
import org.hotverbs.channel.Channel;
import org.jspecify.annotations.Nullable;

/** Direct memory for a channel's large messages in one direction, first in, first out. */
public final class Staging {
  private static final int FULL = -1;
  private static final int MEBIBYTE = 1 << 20;
  private static final int MIN_MESSAGES = 64;

  /** One message is copied in, one is on its way, and one is copied out. */
  private static final int PIPELINE = 3;

  private static final int[] NO_OFFSETS = new int[0];

  private final Budget budget;
  private final Runnable beforeRelease;
  private @Nullable Region region;
  private int[] offsets = NO_OFFSETS;
  private int[] lengths = NO_OFFSETS;

  private long added;
  private long removed;
  private int tail;
  private boolean used;

  /** What the path holds, or 0 on a link with a bulk queue. */
  private int pathBytes;

  private int maxBytes = Integer.MAX_VALUE;

  /** A message has had to wait for the one before it, so they come as a stream. */
  private boolean streams;

  public Staging(Budget budget, Runnable beforeRelease) {
    this.budget = budget;
    this.beforeRelease = beforeRelease;
  }

  public Region region() {
    return Objects.requireNonNull(region);
  }

  public boolean isEmpty() {
    return added == removed;
  }

  /** Sizes the next region for a link. */
  public void fitTo(int bytesOnPath, int maxStagingBytes) {
    pathBytes = bytesOnPath;
    maxBytes = maxStagingBytes;
  }

  /** Returns whether a message fits now. If not, it may have asked the budget for memory. */
  public boolean makeRoom(int length, boolean awaited) {
    if (!isEmpty()) {
      boolean fits = findRoom(length) != FULL;
      streams |= !fits;
      return fits && !budget.isContended() && !isOutgrown(length);
    }
    int size = Math.max(sizeFor(length), grownSizeFor(length));
    if (region != null && region.length() < size) {
      release(true);
    }
    if (offsets.length < placesIn(size)) {
      lengths = new int[placesIn(size)];
      offsets = new int[lengths.length];
    }
    if (region == null) {
      region = budget.acquire(size, awaited);
    }
    return region != null;
  }

  /** Returns how many bytes would fit, in messages of a length. */
  public int roomFor(int length) {
    if (region == null
        || budget.isContended()
        || isOutgrown(length)
        || region.length() < sizeFor(length)) {
      return 0;
    }
    int head = isEmpty() ? 0 : firstOffset();
    int messages =
        isEmpty()
            ? region.length() / length
            : tail <= head
                ? (head - tail) / length
                : (region.length() - tail) / length + head / length;
    return length * (int) Math.min(messages, offsets.length - (added - removed));
  }

  /** Returns where a message that there is room for would go. */
  public int offsetFor(int length) {
    return isEmpty() ? 0 : findRoom(length);
  }

  /** Takes that place, and returns its offset. */
  public int add(int length) {
    int offset = offsetFor(length);

    lengths[(int) (added % offsets.length)] = length;
    offsets[(int) (added++ % offsets.length)] = offset;
    tail = offset + length;
    used = true;
    return offset;
  }

  public int firstOffset() {
    return offsets[(int) (removed % offsets.length)];
  }

  /** Returns the length of the message that is so many places behind the first. */
  public int lengthOf(int index) {
    return lengths[(int) ((removed + index) % offsets.length)];
  }

  public void removeFirst() {
    removed++;
    yieldIfContended();
  }

  /** Lets another channel have the memory, once it has served this one. */
  public void yieldIfContended() {
    if (used && isEmpty() && budget.isContended()) {
      release(true);
    }
  }

  public void trim() {
    if (isEmpty()) {
      streams = false;
      release(true);
    }
  }

  /** Drops all messages, and gives the memory back. */
  public void release(boolean reusable) {
    Region old = region;
    removed = added;
    if (old != null) {
      beforeRelease.run();
      region = null;
      used = false;
      budget.release(old, reusable);
    }
  }

  /** Holds several messages, so that copying one overlaps with moving another. */
  private int sizeFor(int length) {
    if (length > MEBIBYTE) {
      return wholeMebibytes(length);
    }
    int usual = Math.min(2 * MEBIBYTE, Math.max(MEBIBYTE / 4, 8 * Integer.highestOneBit(length)));
    return Math.min(usual, Math.max(maxBytes, Integer.highestOneBit(length - 1) << 1));
  }

  /** Returns what it takes to keep a link busy that pushes, as far as the budget allows. */
  private int grownSizeFor(int length) {
    if (pathBytes == 0) {
      return 0;
    }
    long pipeline = streams && length > MEBIBYTE / 2 ? (long) PIPELINE * wholeMebibytes(length) : 0;
    return (int) Math.min(budget.mostBytes(), Math.max(pathBytes, pipeline));
  }

  /** A region is replaced only when it is empty, so one that is too small takes no more. */
  private boolean isOutgrown(int length) {
    return region().length() < grownSizeFor(length);
  }

  private static int wholeMebibytes(int length) {
    return (length + MEBIBYTE - 1) & -MEBIBYTE;
  }

  private int placesIn(int size) {
    return Math.max(MIN_MESSAGES, Math.min(size, pathBytes) / Channel.MAX_EAGER_BYTES);
  }

  private int findRoom(int length) {
    int head = firstOffset();
    if (added - removed == offsets.length) {
      return FULL;
    } else if (tail <= head) {
      return length <= head - tail ? tail : FULL;
    } else if (length <= region().length() - tail) {
      return tail;
    }
    return length <= head ? 0 : FULL;
  }
}
