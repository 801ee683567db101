package org.hotverbs.channel;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * Hears what a channel is ready for, so that one thread can serve many. It is called only inside
 * {@link Domain#progress}, on that caller's thread and under no lock, and may call any method of
 * the channel. What it throws is logged.
 */
@ConsumerType
public interface ChannelHandler {
  /**
   * A message, or {@link Channel#END}, can be taken. The call is not repeated until a message has
   * been taken, so a handler pauses its peer by taking none, and may leave the rest for a later
   * call.
   */
  void readable(Channel channel);

  /** The message that {@code trySend} last refused has room now. */
  default void writable(Channel channel) {}

  /**
   * The channel has ended, failed or been closed; {@link Channel#state()} says which. It is called
   * once. Messages that the handler has left can still be taken, and hold their memory until then
   * or until the channel is closed.
   */
  default void ended(Channel channel) {}
}
