package org.hotverbs.channel;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.Principal;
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
 * Futures complete in order, on a thread that serves no other channel meanwhile, or on the
 * {@linkplain ChannelOptions#executor() executor}.
 */
@ProviderType
public interface Channel extends AutoCloseable {
  /**
   * The longest message that travels in a packet. Longer ones wait at their sender until the peer
   * has room.
   */
  int MAX_EAGER_BYTES = 8192;

  /** From {@link #poll}: no message is ready. */
  int NONE = -1;

  /**
   * From a receive or a poll: the peer has closed the channel or shut its output, and all its
   * messages were taken.
   */
  int END = -2;

  /** The life of a channel. */
  enum State {
    OPEN,
    /** Has lost its TCP connection, or the RDMA that it demands, and looks for another. */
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

  /**
   * Sends what remains in {@code count} buffers of an array, from {@code first} on, as one message.
   */
  void send(ByteBuffer[] parts, int first, int count, Duration timeout) throws InterruptedException;

  /**
   * Sends, or returns false if that would wait, even for a driver. Allocates nothing once its
   * buffers have grown.
   */
  boolean trySend(ByteBuffer message);

  /** Sends several buffers as one message, or returns false and leaves all as they were. */
  boolean trySend(ByteBuffer[] parts, int first, int count);

  /** Sends in the order of the calls. The buffer is free when the future completes. */
  CompletableFuture<Void> sendAsync(ByteBuffer message, Duration timeout);

  /**
   * Sends from registered memory, which must not change until the future completes. A message
   * longer than {@link #MAX_EAGER_BYTES} leaves from where it lies, and the peer gets nothing else
   * of the memory. The timeout bounds only the wait for credit.
   */
  CompletableFuture<Void> sendAsync(Memory from, int offset, int length, Duration timeout);

  /** Waits until the peer's process has all that was sent. */
  void flush(Duration timeout) throws InterruptedException;

  /**
   * Sends no more, without waiting. The peer gets {@link #END} after the last message, and can go
   * on sending.
   */
  void shutdownOutput();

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
   * Puts the next message at the buffer's position, and yields its length or {@link #END}. The
   * buffer must be left alone until the future is done. If the message does not fit, the future
   * fails with an {@link IllegalArgumentException}, and it stays the next message.
   */
  CompletableFuture<Integer> receiveAsync(ByteBuffer into, Duration timeout);

  /** Returns the length of the next message, {@link #NONE} or {@link #END}, and takes nothing. */
  int nextLength();

  /** Waits for the next message, returns its length or {@link #END}, and takes nothing. */
  int nextLength(Duration timeout) throws InterruptedException;

  /**
   * Lends the next message where it lies, with no copy. Returns null where {@link #nextLength()}
   * has no length. The message is between the buffer's position and its limit. The buffer is
   * read-only, and must not be used after {@link #release()}; no other message can be taken until
   * then.
   */
  @Nullable ByteBuffer borrow();

  /** Takes the borrowed message off the channel. */
  void release();

  /**
   * Returns this channel as a stream of bytes that blocks. Each wait for bytes or for room is
   * bounded by the timeout. If a read takes a part of a message, the rest is the next message.
   */
  ChannelStream stream(Duration timeout);

  /**
   * Returns this channel as a stream of bytes whose reads and writes move what they can at once,
   * which may be nothing. A {@link ChannelHandler} hears when there is more to read, and when a
   * write that was cut short can go on. Closing it does not wait either.
   */
  ChannelStream nonBlockingStream();

  /** Has {@link Domain#progress} tell a handler of this channel's events, or with null nobody. */
  void setHandler(@Nullable ChannelHandler handler);

  /**
   * Lets this channel's peer, and no other, read the remaining bytes of a direct buffer, with no
   * copy, until the window is closed. Tell it the key in a message. At most 1,024 windows are open
   * at a time. Windows on the same bytes share one registration, across all channels of a domain.
   *
   * <p><b>Never offer a pooled buffer that is freed explicitly</b>, as Netty's are: the window
   * cannot keep such memory alive, so the peer may read what reuses it, or the JVM may crash.
   *
   * @throws IllegalArgumentException if the buffer belongs to an arena that can be closed
   */
  Window offer(ByteBuffer buffer);

  /** Lets the peer read all of some memory of this domain, until either of the two is closed. */
  Window offer(Memory memory);

  /**
   * Reads from a window of the peer's, through any failover. Reads complete in order. Until then,
   * in success or failure, the memory belongs to the device, so the future cannot be cancelled.
   */
  CompletableFuture<Void> read(int key, long offset, Memory into, int intoOffset, int length);

  /**
   * Reads as {@link #read} does, but in no order: it takes turns with all other reads, so a short
   * one does not wait behind long ones.
   */
  CompletableFuture<Void> readUnordered(
      int key, long offset, Memory into, int intoOffset, int length);

  /** Returns the longest message that the peer takes. */
  int maxMessageBytes();

  State state();

  /** Returns why the channel failed, if it has. */
  Optional<String> failure();

  /** Returns the other end of the TCP connection that set the channel up. */
  InetSocketAddress peer();

  /** Returns this end of the TCP connection that first set the channel up. */
  InetSocketAddress localAddress();

  /**
   * Returns the subject of the peer's certificate, if this end has checked one. It stays the same
   * for the channel's life.
   */
  Optional<Principal> peerPrincipal();

  /** Returns the endpoint that the channel belongs to. */
  Endpoint endpoint();

  /** Returns the device that carries the channel, or last did; {@code tcp} if that is none. */
  String device();

  /**
   * Returns why the channel is on TCP or a software device although a NIC might carry it, if it is.
   */
  Optional<String> fallback();

  /** Returns how often the channel has lost a link or its TCP connection, and carried on. */
  long failovers();

  /** Describes the channel at this moment, as {@link Domain#channels()} does. */
  ChannelStatus status();

  /** Closes at once. The peer's channel fails with this reason, and may lack what was sent last. */
  void abort(String reason);

  /** Aborts once the peer has all that was sent, or after a grace period. It does not wait. */
  CompletableFuture<Void> abortAsync(String reason, Duration grace);

  /**
   * Flushes for up to {@link ChannelOptions#timeout()}, and closes.
   *
   * @throws RdmaException if a message may not have arrived, and no earlier call has said so
   */
  @Override
  void close();

  /** Closes as {@link #close()} does, without waiting. The future fails where that would throw. */
  CompletableFuture<Void> closeAsync();
}
