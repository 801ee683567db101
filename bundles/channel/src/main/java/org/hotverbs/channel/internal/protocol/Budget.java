package org.hotverbs.channel.internal.protocol;

import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** Where one direction of a channel gets its memory. No call waits. */
public interface Budget {
  /** Returns whether a ring of records may grow by so many bytes, and if so counts them. */
  boolean reserveRing(int bytes);

  void releaseRing(int bytes);

  /**
   * Returns how far one direction may grow to fill a long path, and still leave room for others.
   */
  int mostBytes();

  /**
   * Returns memory for large messages, or null. In that case the channel is stepped again when
   * there is some. A direction holds one such region at a time.
   *
   * @param awaited whether the application is waiting for the message that needs it
   * @throws RdmaException if the JVM had no memory; the next call tries again
   */
  @Nullable Region acquire(int bytes, boolean awaited);

  /** Gives the region back. Unless it is reusable, the application may still be looking at it. */
  void release(Region region, boolean reusable);

  /** Returns whether the region should be given back as soon as its messages have left it. */
  boolean isContended();

  /** Returns whether the region may be taken back with a message in it, to be read again later. */
  boolean isRevocable();
}
