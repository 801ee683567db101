package org.hotverbs.agent.internal.socket;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;

/**
 * A listed connection. Its stream has a channel of its own on the program's descriptor, which is
 * closed when both have let go. Results are those of the JDK's native calls.
 */
public final class Connection extends Watched implements SocketStream.Owner {
  private static final int MAX_LINGER_SECONDS = 65_535;
  private static final Executor AFTER_STALL =
      CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run);

  private final InetSocketAddress peer;
  private final AtomicInteger holders = new AtomicInteger(1);
  private final LaneClaim ownLane = new LaneClaim();
  private final ReadAhead ahead = new ReadAhead();
  private final AtomicLong written = new AtomicLong();
  private final AtomicBoolean watchesStall = new AtomicBoolean();
  private @Nullable SocketChannel twin;
  private volatile @Nullable SocketStream stream;

  /**
   * Until the program uses it through the JDK, it cannot move: native code may hold the descriptor.
   */
  private volatile boolean inUse;

  private volatile @Nullable Lane lane;
  private volatile int linger;
  private volatile boolean outputShut;

  /** Set before each write, so that word of new room is never missed. */
  private volatile boolean full;

  /** Used by the writer alone. */
  private boolean cutShort;

  /** Makes a client's, which has yet to connect. */
  Connection(FileDescriptor fd, InetSocketAddress server) {
    super(fd);
    peer = server;
  }

  /** Makes a server's. */
  Connection(FileDescriptor fd, InetSocketAddress client, SocketChannel twin, SocketStream stream) {
    this(fd, client);
    this.twin = twin;
    this.stream = stream;
    holders.incrementAndGet();
  }

  public int read(ByteBuffer into) throws IOException {
    if (into.isReadOnly()) {
      throw new IllegalArgumentException("Read-only buffer");
    } else if (!into.hasRemaining()) {
      return 0;
    }
    SocketStream bytes = use();
    int count = ahead.read(bytes, into);
    if (!memberships.isEmpty() && bytes.hasInput()) {
      changed();
    }
    return count == 0 ? Jdk.UNAVAILABLE : count;
  }

  public long read(ByteBuffer[] parts, int first, int count) throws IOException {
    long total = 0;
    for (int i = first; i < first + count; i++) {
      int bytes;
      try {
        bytes = read(parts[i]);
      } catch (IOException e) {
        if (total == 0) {
          throw e;
        }
        break; // The stream fails in the same way at the next read.
      }
      if (bytes < 0) {
        return total > 0 ? total : bytes;
      }
      total += bytes;
      if (parts[i].hasRemaining()) {
        break;
      }
    }
    return total;
  }

  public int available() throws IOException {
    int bytes = ahead.fill(use());
    if (bytes > 0) {
      changed();
    }
    return bytes;
  }

  public int write(ByteBuffer from) throws IOException {
    return (int) write(new ByteBuffer[] {from}, 0, 1);
  }

  public long write(ByteBuffer[] parts, int first, int count) throws IOException {
    SocketStream bytes = output();
    long wanted = 0;
    for (int i = first; i < first + count; i++) {
      wanted += parts[i].remaining();
    }
    if (wanted == 0) {
      return 0;
    }
    full = true;
    long taken = bytes.write(parts, first, count);
    cutShort = taken < wanted;
    written.setRelease(written.getPlain() + taken);
    if (!cutShort) {
      full = false;
    } else if (!bytes.waitsForSocket()) {
      memberships.forEach(EpollSet.Member::changed);
      watchStall(bytes);
    }
    return taken == 0 ? Jdk.UNAVAILABLE : taken;
  }

  /** Returns whether the last write left bytes that another could take. */
  public boolean wantsRoom() {
    return cutShort && !outputShut;
  }

  /** Urgent data exists only on TCP. Returns false if earlier bytes still wait for room there. */
  public boolean prepareForUrgentData() throws IOException {
    SocketStream bytes = output();
    bytes.stayOnTcp();
    AtomicBoolean caughtUp = new AtomicBoolean();
    bytes.transferFrom(
        socket -> {
          caughtUp.set(true);
          return 0;
        });
    return caughtUp.get();
  }

  public void shutdownInput() throws IOException {
    use().stayOnTcp();
    Jdk.shutdownInput(fd);
    changed();
  }

  public void shutdownOutput() throws IOException {
    SocketStream bytes = use();
    outputShut = true;
    bytes.shutdownOutput();
    changed();
  }

  public boolean isInUse() {
    return inUse;
  }

  public int linger() {
    return linger;
  }

  public void setLinger(int seconds) throws IOException {
    linger = Math.max(-1, Math.min(MAX_LINGER_SECONDS, seconds));
    use().setLinger(linger);
  }

  @Override
  public boolean isTaken() {
    return stream != null;
  }

  @Override
  public Domain domain() {
    EpollSet selector = null;
    for (EpollSet.Member member : memberships) {
      selector = member.set();
    }
    Lane chosen = (selector == null ? ownLane : selector.ownLane).get();
    lane = chosen;
    return chosen.domain;
  }

  @Override
  public Rdma rdma() {
    return Lane.rdma();
  }

  /** A reader that cannot poll takes two wake-ups for each moved message, and one on TCP. */
  @Override
  public boolean gainsFromMove() {
    return !isReaderCrowded();
  }

  @Override
  public void readable() {
    changed();
  }

  @Override
  public void writable() {
    full = false;
    changed();
  }

  @Override
  int readyEvents() {
    SocketStream bytes = stream;
    if (bytes == null) {
      return 0;
    }
    return (ahead.hasBytes() || bytes.hasInput() ? Jdk.IN : 0)
        | (outputShut || (!full && !bytes.waitsForSocket()) ? Jdk.OUT : 0);
  }

  /** The socket is watched for input after a move too: the peer may come back to TCP, or end. */
  @Override
  int kernelEvents(int interest) {
    SocketStream bytes = stream;
    return (interest & Jdk.OUT) == 0 || bytes == null || bytes.waitsForSocket()
        ? interest
        : interest & ~Jdk.OUT;
  }

  @Override
  int heard(int events) {
    SocketStream bytes = stream;
    return bytes == null || lane == null || events == Jdk.OUT || bytes.socketReadable()
        ? events
        : confirm(events);
  }

  @Override
  int confirm(int events) {
    SocketStream bytes = stream;
    return bytes == null || (events & Jdk.IN) == 0 || ahead.probe(bytes)
        ? events
        : events & ~Jdk.IN;
  }

  @Override
  @Nullable Lane carrier() {
    Lane last = lane;
    SocketStream bytes = stream;
    return last != null && bytes != null && bytes.device().isPresent() ? last : null;
  }

  @Override
  boolean release(FileDescriptor holder) {
    if (holder.equals(fd)) {
      beginClose();
      leaveSelectors();
      ownLane.release();
      SocketStream bytes = stream;
      if (bytes != null) {
        bytes.close();
      }
    }
    return holders.decrementAndGet() == 0;
  }

  /** Returns the stream, for a write. */
  SocketStream output() throws IOException {
    if (outputShut) {
      throw new SocketException("Broken pipe");
    }
    return use();
  }

  /**
   * TCP buffers more than a moved stream does, and a program that writes all before it reads may
   * need that. So a writer that is stuck brings the connection back, which naming an owner does.
   */
  private void watchStall(SocketStream bytes) {
    if (!watchesStall.getAndSet(true)) {
      long before = written.get();
      AFTER_STALL.execute(
          () -> {
            watchesStall.set(false);
            if (full && !isClosing() && carrier() != null) {
              if (written.get() == before) {
                bytes.setOwner(this);
              } else {
                watchStall(bytes);
              }
            }
          });
    }
  }

  private SocketStream use() throws IOException {
    if (!inUse) {
      start();
    }
    return Objects.requireNonNull(stream);
  }

  private synchronized void start() throws IOException {
    if (inUse) {
      return;
    } else if (twin == null) {
      if (isClosing()) {
        throw new ClosedChannelException();
      }
      FileDescriptor own = new FileDescriptor();
      Jdk.setNumber(own, number);
      twin = Jdk.channelOn(own, peer);
    }
    linger = twin.getOption(StandardSocketOptions.SO_LINGER);
    SocketStream bytes = stream;
    if (bytes == null) {
      bytes = SocketStream.adopted(twin, Sockets.settings().stream(), this);
      holders.incrementAndGet();
      stream = bytes;
    } else {
      bytes.setOwner(this);
    }
    if (linger >= 0) {
      bytes.setLinger(linger);
    }
    inUse = true;
  }
}
