package org.hotverbs.channel.internal.memory;

import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.hotverbs.channel.Memory;
import org.hotverbs.channel.internal.link.DeviceRegion;
import org.hotverbs.channel.internal.link.Span;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.WaitQueue;
import org.jspecify.annotations.Nullable;

/** An application's memory, and the windows that are open on it. */
public final class MemoryHandle implements Memory {
  /** A window on the memory. It calls {@link #forget} when the peer can no longer read. */
  public interface Dependent {
    void startClosing();
  }

  public final Span span;
  public final DeviceRegion region;

  private final DomainLoop loop;
  private final @Nullable ByteBuffer shown;
  private final Set<Dependent> windows = new LinkedHashSet<>(2);
  private final WaitQueue closers;
  private boolean closed;
  private boolean deregistered;

  public MemoryHandle(DomainLoop loop, Span span) {
    this.loop = loop;
    this.span = span;
    ByteBuffer buffer = span.buffer();
    shown = buffer == null ? null : buffer.slice();
    region = new DeviceRegion(span);
    closers = WaitQueue.forNoDevice(loop);
  }

  /** Returns the memory, once it is known to be open, of this domain, and to hold the range. */
  public static MemoryHandle checked(DomainLoop loop, Memory memory, int offset, int length) {
    if (!(memory instanceof MemoryHandle own) || own.loop != loop) {
      throw new IllegalArgumentException(
          "the memory is not from this domain: get it from its allocate() or register()");
    }
    own.region.requireOpen();
    if (offset < 0 || length < 0 || offset > own.span.length() - length) {
      throw new IllegalArgumentException(
          "the range lies outside its memory: offset="
              + offset
              + " length="
              + length
              + " memory="
              + own.span.length());
    }
    return own;
  }

  public void add(Dependent window) {
    windows.add(window);
  }

  public void forget(Dependent window) {
    windows.remove(window);
    closers.signal();
  }

  @Override
  public ByteBuffer buffer() {
    return shown != null ? shown : span.requireBuffer();
  }

  /** Waits without a limit of its own, as the caller may free the memory next. */
  @Override
  public void close() {
    loop.run(
        () -> {
          if (!closed) {
            closed = true;
            region.close(
                () -> {
                  deregistered = true;
                  closers.signal();
                });
            List.copyOf(windows).forEach(Dependent::startClosing);
          }
          closers.awaitUninterruptibly(() -> deregistered && windows.isEmpty(), Deadlines.never());
        });
  }
}
