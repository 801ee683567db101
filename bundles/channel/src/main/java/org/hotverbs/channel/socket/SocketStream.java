package org.hotverbs.channel.socket;

import java.io.IOException;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.internal.socket.Entrance;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The bytes of a TCP connection, wherever they travel. The peer may be any program: only the
 * application's bytes cross the socket until both ends have agreed to move. Thread-safe, and no
 * call waits. The socket must not block, and belongs to the stream; its owner only selects on it.
 *
 * <p>On a stream that is encrypted, the write after one that was cut short must start with the
 * bytes that were left.
 */
@ProviderType
public interface SocketStream extends GatheringByteChannel, ScatteringByteChannel {
  /** The code that reads and writes a stream. Any thread may call it. */
  interface Owner {
    /**
     * Returns the domain to move in. The owner must call its {@link Domain#progress()}. This is
     * called on a thread that may wait.
     */
    Domain domain();

    /** Returns the devices of that domain, without opening it. It may wait too. */
    Rdma rdma();

    /** {@link #hasInput()} has become true. It must not wait. */
    void readable();

    /** A write that was cut short should be tried again. It must not wait. */
    void writable();

    /** The stream has moved. It must not wait. */
    default void moved() {}

    /** Returns false to keep a busy stream on TCP for now. It must not wait or call the stream. */
    default boolean gainsFromMove() {
      return true;
    }
  }

  /** Something that writes itself, as a file does with {@code transferTo}. */
  @FunctionalInterface
  interface Source {
    long transferTo(WritableByteChannel target) throws IOException;
  }

  /**
   * Takes a socket that has just connected. The future is complete on return unless the options ask
   * for a greeting or a move first. If it fails or is cancelled, the socket is closed.
   */
  static CompletableFuture<SocketStream> connected(
      SocketChannel socket, StreamOptions options, Owner owner) {
    return Entrance.connected(socket, options, owner);
  }

  /**
   * Takes a client's socket that cannot be held back. A move that the options ask for follows in
   * the background. They must not demand a peer or RDMA.
   */
  static SocketStream adopted(SocketChannel socket, StreamOptions options, Owner owner) {
    return Entrance.adopted(socket, options, owner);
  }

  /**
   * Takes a socket that has just been accepted. The future is nearly always complete on return. It
   * yields null for a socket that is not the application's: one that was refused, or that asks for
   * another's move.
   */
  static CompletableFuture<@Nullable SocketStream> accepted(
      SocketChannel socket, StreamOptions options) {
    return Entrance.accepted(socket, options);
  }

  /** Names the owner, without which it does not move. A new owner brings it back to TCP first. */
  void setOwner(Owner owner);

  /** Replaces the options for later moves. */
  void setOptions(StreamOptions options);

  /** Returns whether to read although the socket may not be readable. */
  boolean hasInput();

  /**
   * Notes that a selector has found the socket readable. Call it before reading. Returns false if
   * that may be for bytes of the stream's own, so that a read may find nothing.
   */
  boolean socketReadable();

  /**
   * Returns whether a write that was cut short waits for room in the socket. If not, {@link
   * Owner#writable()} will be called.
   */
  boolean waitsForSocket();

  /** Writes from a source, which gets the socket itself while the stream is on TCP. */
  long transferFrom(Source source) throws IOException;

  /** Sets {@code SO_LINGER}, which the stream also uses, so that nobody else may. */
  void setLinger(int seconds) throws IOException;

  /** Returns the device that carries the bytes, unless TCP does. */
  Optional<String> device();

  ChannelStatus status();

  /** Goes back to TCP for good, and hands the kernel all that the peer may lack. */
  void stayOnTcp();

  /** Ends the output after what has been written. The stream stays on TCP from then on. */
  void shutdownOutput() throws IOException;

  /** Closes the socket, as soon as the kernel has all that was written. */
  @Override
  void close();
}
