package org.hotverbs.channel.internal;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.RemoteRegion;
import org.jspecify.annotations.Nullable;

/**
 * A channel's reads from the peer's windows. They end in order, and a new link takes them up again.
 */
final class Pulls {
  /** Told once, under the lock, when the device has let go of the memory. */
  interface Reader {
    void pulled(@Nullable RdmaException failure);
  }

  private static final int PIECE_BYTES = 1 << 20;

  private final ArrayDeque<Pull> waiting = new ArrayDeque<>(1);
  private final ArrayDeque<Pull> posted = new ArrayDeque<>(1);
  private final ArrayDeque<Pull> spare = new ArrayDeque<>(1);
  private final Map<Integer, RemoteRegion> windows = new HashMap<>();
  // Spares the boxing of a key that is used again and again.
  private @Nullable RemoteRegion lastWindow;
  private int lastKey;
  private long progress;

  void add(int key, long offset, Registered into, int intoOffset, int length, Reader reader) {
    Pull pull = spare.isEmpty() ? new Pull() : spare.pop();
    pull.key = key;
    pull.offset = offset;
    pull.into = into;
    pull.intoOffset = intoOffset;
    pull.length = length;
    pull.asked = 0;
    pull.done = 0;
    pull.reader = reader;
    waiting.add(pull);
  }

  void offered(Rail rail, int key, byte[] descriptor) {
    if (windows.size() >= Offers.MAX_OPEN || windows.containsKey(key)) {
      throw new Violation("too many windows, or one twice: key=" + key);
    }
    windows.put(key, rail.context.importRegion(RegionDescriptor.fromBytes(descriptor)));
  }

  void withdrawn(int key) {
    lastWindow = null;
    RemoteRegion window = windows.remove(key);
    if (window != null) {
      window.close();
    }
  }

  void post(Link link) {
    while (!waiting.isEmpty() && link.mayRead()) {
      Pull pull = waiting.element();
      RdmaException refusal = null;
      try {
        RemoteRegion window = windowOf(pull);
        if (pull.length > 0) {
          int piece = Math.min(PIECE_BYTES, pull.length - pull.asked);
          MemoryRegion into = Objects.requireNonNull(pull.into).on(link.rail);
          if (!link.read(
              into, pull.intoOffset + pull.asked, piece, window, pull.offset + pull.asked)) {
            return;
          }
          pull.asked += piece;
          if (pull.asked == pull.length) {
            posted.add(waiting.remove());
          }
          continue;
        }
      } catch (RdmaException e) {
        if (link.isDown()) {
          throw e;
        }
        refusal = e;
      } catch (IllegalArgumentException e) {
        refusal =
            new RdmaException(
                RdmaException.Kind.FAILED, "cannot read into this memory: " + e.getMessage(), e);
      }
      if (link.isReading()) {
        return; // It ends in its turn.
      }
      finish(waiting.remove(), refusal);
    }
  }

  /** Notes that the oldest piece has arrived. */
  void arrived() {
    Pull pull = posted.isEmpty() ? waiting.element() : posted.element();
    pull.done += Math.min(PIECE_BYTES, pull.length - pull.done);
    progress++;
    if (pull.done == pull.length) {
      finish(posted.remove(), null);
    }
  }

  boolean isIdle() {
    return waiting.isEmpty() && posted.isEmpty();
  }

  long progress() {
    return progress;
  }

  void linkLost() {
    while (!posted.isEmpty()) {
      waiting.addFirst(posted.removeLast());
    }
    waiting.forEach(pull -> pull.asked = pull.done);
    windows.values().forEach(RemoteRegion::close);
    windows.clear();
    lastWindow = null;
  }

  void failAll(RdmaException cause) {
    while (!waiting.isEmpty()) {
      finish(waiting.remove(), cause);
    }
  }

  private RemoteRegion windowOf(Pull pull) {
    if (lastWindow == null || lastKey != pull.key) {
      lastWindow = windows.get(pull.key);
      lastKey = pull.key;
    }
    if (lastWindow == null || pull.offset < 0 || pull.offset > lastWindow.length() - pull.length) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the peer does not offer these bytes: key="
              + pull.key
              + " offset="
              + pull.offset
              + " length="
              + pull.length);
    }
    return lastWindow;
  }

  private void finish(Pull pull, @Nullable RdmaException failure) {
    Reader reader = Objects.requireNonNull(pull.reader);
    pull.into = null;
    pull.reader = null;
    spare.push(pull);
    reader.pulled(failure);
  }

  private static final class Pull {
    int key;
    long offset;
    @Nullable Registered into;
    int intoOffset;
    int length;
    int asked;
    int done;
    @Nullable Reader reader;
  }
}
