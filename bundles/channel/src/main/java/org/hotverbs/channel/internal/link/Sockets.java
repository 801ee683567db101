package org.hotverbs.channel.internal.link;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.Worker;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Frames;
import org.jspecify.annotations.Nullable;

/**
 * What a domain's sessions share: two buffers, and a poller for those whose messages travel on TCP.
 * Whoever waits for such a message reads the sockets itself, as it would poll a device. Used under
 * the domain's lock.
 */
public final class Sockets implements CompletionPoller.Source {
  static final int BUFFER_BYTES = 2 * Frames.MAX_PACKET_BYTES + Frames.MAX_BYTES;

  final DomainLoop loop;

  // Direct, since the JDK would otherwise allocate direct memory in the middle of a read or a
  // write.
  final ByteBuffer in;
  final ByteBuffer out;

  /** For a read or a write that also has a message's own memory. */
  final ByteBuffer[] pair;

  /** The socket whose frames are in {@link #out}. */
  @Nullable FrameSocket writer;

  /** The last backlog that was emptied. */
  @Nullable ByteBuffer spareBacklog;

  final Worker handshakes;

  private final Selector selector;
  private final CompletionPoller poller;
  private final LinkedQueue<FrameSocket> polled = new LinkedQueue<>();

  /**
   * Filled by the poller's leader outside the lock, and by anybody under it while there is none.
   */
  private final List<SelectionKey> ready = new ArrayList<>();

  private final Consumer<SelectionKey> collect = ready::add;

  /** A key was cancelled, and the selector keeps its descriptor until it has looked. */
  private boolean mustSelect;

  private @Nullable RecordBuffers records;

  public Sockets(DomainLoop loop) {
    this.loop = loop;
    handshakes = new Worker(loop, "channel-tls");
    poller = new CompletionPoller(loop, "channel-tcp", this);
    try {
      ByteBuffer both = ByteBuffer.allocateDirect(2 * BUFFER_BYTES);
      in = both.slice(0, BUFFER_BYTES);
      out = both.slice(BUFFER_BYTES, BUFFER_BYTES);
      pair = new ByteBuffer[] {in, out};
      selector = Selector.open();
    } catch (IOException | OutOfMemoryError e) {
      throw Failures.of("cannot open a domain", e);
    }
  }

  public void start() {
    try {
      poller.start();
    } catch (OutOfMemoryError e) {
      throw Failures.of("cannot open a domain", e);
    }
  }

  public CompletionPoller poller() {
    return poller;
  }

  public void close() {
    poller.close();
    handshakes.close();
    try {
      selector.close();
    } catch (IOException e) {
      loop.log(Level.DEBUG, "cannot close a selector: " + e);
    }
  }

  @Override
  public boolean poll() {
    boolean led = poller.hasLeader();
    if (polled.size() == 1 && (led || (ready.isEmpty() && !mustSelect))) {
      return Objects.requireNonNull(polled.peek()).serve(); // This saves a system call.
    } else if (led) {
      return false; // A second select would wait for the leader's.
    }
    if (ready.isEmpty()) {
      mustSelect = false;
      select(0);
    }
    boolean any = false;
    try {
      for (int i = 0; i < ready.size(); i++) {
        any |= ((FrameSocket) ready.get(i).attachment()).serve();
      }
    } finally {
      ready.clear();
    }
    return any;
  }

  @Override
  public void awaitReady(long nanos) throws InterruptedException {
    select(Math.max(1, TimeUnit.NANOSECONDS.toMillis(nanos + 999_999)));
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }

  @Override
  public void wakeup() {
    selector.wakeup();
  }

  RecordBuffers records() {
    if (records == null) {
      records = new RecordBuffers();
    }
    return records;
  }

  SelectionKey register(SocketChannel channel, FrameSocket socket) throws ClosedChannelException {
    return channel.register(selector, 0, socket);
  }

  void setPolled(LinkedQueue.Node<FrameSocket> socket, boolean wanted) {
    if (wanted) {
      polled.add(socket);
    } else {
      socket.remove();
    }
    if (polled.size() <= 1) {
      poller.setInUse(!polled.isEmpty());
    }
  }

  /** Has the selector see a change to its keys. */
  void keysChanged() {
    mustSelect = true;
    if (poller.hasLeader()) {
      wakeup();
    }
  }

  private void select(long millis) {
    try {
      if (millis == 0) {
        selector.selectNow(collect);
      } else {
        selector.select(collect, millis);
      }
    } catch (ClosedSelectorException domainClosed) {
      // Its channels have ended, and their waiters have been told.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
