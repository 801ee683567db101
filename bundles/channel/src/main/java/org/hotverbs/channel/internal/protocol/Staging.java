package org.hotverbs.channel.internal.protocol;

import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Registered memory for a channel's large messages in one direction, first in, first out. */
public final class Staging {
  private static final int FULL = -1;
  private static final int MEBIBYTE = 1 << 20;
  private static final int MAX_MESSAGES = 64;
  private static final int[] NO_OFFSETS = new int[0];

  private final Budget budget;
  private final Consumer<Region> beforeRelease;
  private @Nullable Region region;
  private int[] offsets = NO_OFFSETS;
  private int[] lengths = NO_OFFSETS;
  private long added;
  private long removed;
  private int tail;
  private boolean used;

  public Staging(Budget budget, Consumer<Region> beforeRelease) {
    this.budget = budget;
    this.beforeRelease = beforeRelease;
  }

  public Region region() {
    return Objects.requireNonNull(region);
  }

  public boolean isEmpty() {
    return added == removed;
  }

  /** Returns whether a message fits now. If not, it may have asked the budget for memory. */
  public boolean makeRoom(int length, boolean awaited) {
    if (!isEmpty()) {
      return !budget.isContended() && findRoom(length) != FULL;
    }
    if (offsets == NO_OFFSETS) {
      lengths = new int[MAX_MESSAGES];
      offsets = new int[MAX_MESSAGES];
    }
    if (region != null && region.bytes().capacity() < sizeFor(length)) {
      release(true);
    }
    if (region == null) {
      region = budget.acquire(sizeFor(length), awaited);
    }
    return region != null;
  }

  /** Returns where a message that there is room for would go. */
  public int offsetFor(int length) {
    return isEmpty() ? 0 : findRoom(length);
  }

  /** Takes that place, and returns its offset. */
  public int add(int length) {
    int offset = offsetFor(length);
    lengths[(int) (added % MAX_MESSAGES)] = length;
    offsets[(int) (added++ % MAX_MESSAGES)] = offset;
    tail = offset + length;
    used = true;
    return offset;
  }

  public int firstOffset() {
    return offsets[(int) (removed % MAX_MESSAGES)];
  }

  int firstLength() {
    return lengths[(int) (removed % MAX_MESSAGES)];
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
      release(true);
    }
  }

  /** Drops all messages, and gives the memory back. */
  public void release(boolean reusable) {
    Region old = region;
    removed = added;
    if (old != null) {
      beforeRelease.accept(old);
      region = null;
      used = false;
      budget.release(old, reusable);
    }
  }

  /** Holds several messages, so that copying one overlaps with moving another. */
  private static int sizeFor(int length) {
    return length > MEBIBYTE
        ? (length + MEBIBYTE - 1) & -MEBIBYTE
        : Math.min(2 * MEBIBYTE, Math.max(MEBIBYTE / 4, 8 * Integer.highestOneBit(length)));
  }

  private int findRoom(int length) {
    int head = firstOffset();
    if (added - removed == MAX_MESSAGES) {
      return FULL;
    } else if (tail <= head) {
      return length <= head - tail ? tail : FULL;
    } else if (length <= region().bytes().capacity() - tail) {
      return tail;
    }
    return length <= head ? 0 : FULL;
  }
}
