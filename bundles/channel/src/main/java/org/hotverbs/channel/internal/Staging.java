package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory for a channel's large messages in one direction, first in, first out.
 *
 * @param <H> the handle that makes the memory reachable
 */
final class Staging<H> {
  private static final int FULL = -1;
  private static final int MEBIBYTE = 1 << 20;
  private static final int MAX_MESSAGES = 64;
  private static final long MAX_IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  private final Function<ByteBuffer, H> open;
  private final Consumer<H> close;
  private int[] offsets = new int[0];
  private ByteBuffer bytes = EMPTY;
  private @Nullable H handle;
  private long added;
  private long removed;
  private int tail;
  private long addedAtLastLook;
  private long idleSince;

  Staging(Function<ByteBuffer, H> open, Consumer<H> close) {
    this.open = open;
    this.close = close;
  }

  ByteBuffer bytes() {
    return bytes;
  }

  H handle() {
    return Objects.requireNonNull(handle);
  }

  long added() {
    return added;
  }

  long removed() {
    return removed;
  }

  boolean hasRoom(int length) {
    return added == removed || findRoom(length) != FULL;
  }

  /** Returns the offset for a message that there is room for. */
  int add(int length) {
    int offset = added == removed ? startAnew(length) : findRoom(length);
    offsets[(int) (added++ % MAX_MESSAGES)] = offset;
    tail = offset + length;
    return offset;
  }

  int firstOffset() {
    return offsets[(int) (removed % MAX_MESSAGES)];
  }

  void removeFirst() {
    removed++;
  }

  /** Gives the memory back once it has long been unused, since it is pinned. */
  void tick(long now) {
    if (added != addedAtLastLook || added != removed) {
      addedAtLastLook = added;
      idleSince = now;
    } else if (now - idleSince > MAX_IDLE_NANOS) {
      release();
    }
  }

  void release() {
    if (handle != null) {
      close.accept(handle);
    }
    handle = null;
    bytes = EMPTY;
  }

  private int startAnew(int length) {
    int wanted =
        length > MEBIBYTE
            ? (length + MEBIBYTE - 1) & -MEBIBYTE
            : Math.min(2 * MEBIBYTE, Math.max(MEBIBYTE / 4, 8 * Integer.highestOneBit(length)));
    if (wanted > bytes.capacity()) {
      release();
      ByteBuffer larger = Registered.allocatePages(wanted);
      handle = open.apply(larger);
      bytes = larger;
      offsets = new int[MAX_MESSAGES];
    }
    return 0;
  }

  private int findRoom(int length) {
    int head = firstOffset();
    if (added - removed == MAX_MESSAGES) {
      return FULL;
    } else if (tail <= head) {
      return length <= head - tail ? tail : FULL;
    } else if (length <= bytes.capacity() - tail) {
      return tail;
    }
    return length <= head ? 0 : FULL;
  }
}
