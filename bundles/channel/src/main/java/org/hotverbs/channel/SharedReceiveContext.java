package org.hotverbs.channel;

import org.osgi.annotation.versioning.ProviderType;

/**
 * One set of buffers for the messages of many channels, as libfabric's shared receive context. A
 * message goes to the oldest buffer, and each channel's arrive in order. Thread-safe.
 *
 * <p>A buffer belongs to the context until an arrival says that it is {@linkplain Arrivals#released
 * released}.
 */
@ProviderType
public interface SharedReceiveContext extends AutoCloseable {
  /** Posts a buffer for one message. */
  void post(long id, Memory memory, int offset, int length);

  /**
   * Posts a buffer that takes messages back to back, until less than {@link #minMultiReceive()} is
   * left or a message does not fit.
   */
  void postMulti(long id, Memory memory, int offset, int length);

  /**
   * Takes the oldest buffer with this id back, through an arrival. Returns false if there is none,
   * or a message is landing in it.
   */
  boolean cancel(long id);

  int minMultiReceive();

  /** Changes the minimum for buffers that are posted from now on. */
  void setMinMultiReceive(int bytes);

  /** Returns how many messages wait for a buffer. */
  int earlyMessages();

  /**
   * Fails the channels that draw on it, and drops its buffers and early messages with no arrivals.
   */
  @Override
  void close();
}
