package org.hotverbs.channel;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Messages to and from one peer, each delivered once and in order, also when a device is lost.
 * Thread-safe.
 *
 * <p>A call that runs out of time throws an {@link RdmaException} of kind {@code TIMEOUT}, has sent
 * or taken nothing, and leaves the channel usable; so does a future that is cancelled. A failed
 * channel throws kind {@code QUEUE_FAILED} with the cause, after handing out what had arrived.
 * Futures complete in order, on a thread that serves no other channel meanwhile.
 */
@ProviderType
public interface Channel extends AutoCloseable {
  /** The longest message that travels in a send. The peer reads longer ones. */
  int MAX_EAGER_BYTES = 8192;

  /** From {@link #poll}: no message is ready. */
  int NONE = -1;

  /** From a receive or a poll: the peer has closed the channel, and all its messages were taken. */
  int END = -2;

  /** The life of a channel. */
  enum State {
    OPEN,
    /** Has lost its way to the peer, and looks for another. */
    RESUMING,
    /** The peer closed it. What the peer sent can still be taken. */
    ENDED,
    FAILED,
    CLOSED
  }

  /**
   * Copies the buffer's remaining bytes as one message, waiting while the peer has given no credit.
   * The position moves to the limit, and the buffer is free on return.
   *
   * @throws IllegalArgumentException if the message is longer than {@link #maxMessageBytes()}
   */
  void send(ByteBuffer message, Duration timeout) throws InterruptedException;

  /** Sends, or returns false if that would wait. Allocates nothing once its buffers have grown. */
  boolean trySend(ByteBuffer message);

  /** Sends in the order of the calls. The buffer is free when the future completes. */
  CompletableFuture<Void> sendAsync(ByteBuffer message, Duration timeout);

  /** Waits until the peer's process has all that was sent. */
  void flush(Duration timeout) throws InterruptedException;

  /** Returns the next message in a buffer of its own, or null at the end. */
  @Nullable ByteBuffer receive(Duration timeout) throws InterruptedException;

  /**
   * Puts the next message at the buffer's position, and returns its length or {@link #END}.
   *
   * @throws IllegalArgumentException if it does not fit; it stays the next message
   */
  int receive(ByteBuffer into, Duration timeout) throws InterruptedException;

  /**
   * Receives, or returns {@link #NONE} if that would wait. Allocates nothing once its buffers have
   * grown.
   */
  int poll(ByteBuffer into);

  /** Yields the next message, or null at the end. */
  CompletableFuture<@Nullable ByteBuffer> receiveAsync(Duration timeout);

  /**
   * Lets the peer read the remaining bytes of a direct buffer, with no copy, until the window is
   * closed. Tell it the key in a message. At most 1,024 windows are open at a time.
   */
  Window offer(ByteBuffer buffer);

  /**
   * Reads from a window of the peer's, through any failover. Reads complete in order. Until then,
   * in success or failure, the memory belongs to the device, so the future cannot be cancelled.
   */
  CompletableFuture<Void> read(int key, long offset, Memory into, int intoOffset, int length);

  /** Returns the longest message that the peer takes. */
  int maxMessageBytes();

  State state();

  /** Returns why the channel failed, if it has. */
  Optional<String> failure();

  /** Returns the other end of the TCP connection that set the channel up. */
  InetSocketAddress peer();

  /** Returns the device that carries the channel, or last did. */
  String device();

  /** Returns how often the channel has resumed. */
  long failovers();

  /** Closes at once. The peer's channel fails with this reason, and may lack what was sent last. */
  void abort(String reason);

  /**
   * Flushes for up to {@link ChannelOptions#timeout()}, and closes.
   *
   * @throws RdmaException if a message may not have arrived, and no earlier call has said so
   */
  @Override
  void close();
}
