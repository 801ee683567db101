package org.hotverbs.netty;

import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.hotverbs.netty.internal.Connection;

/** Copies what was flushed into a connection, as far as it has room. Runs on the event loop. */
final class OutboundBytes {
  private static final int MAX_BUFFERS = 1024;
  private static final int MAX_BYTES = 1 << 20;

  private OutboundBytes() {}

  /** Returns whether all has been written. If not, the connection says when to go on. */
  static boolean write(ChannelOutboundBuffer flushed, Connection connection, int maxWrites)
      throws IOException {
    for (int i = 0; i < maxWrites && !flushed.isEmpty(); i++) {
      boolean hasRoom =
          flushed.current() instanceof FileRegion region
              ? writeRegion(flushed, region, connection)
              : writeBuffers(flushed, connection);
      if (!hasRoom) {
        break;
      }
    }
    return flushed.isEmpty();
  }

  private static boolean writeBuffers(ChannelOutboundBuffer flushed, Connection connection)
      throws IOException {
    ByteBuffer[] buffers = flushed.nioBuffers(MAX_BUFFERS, MAX_BYTES);
    int count = flushed.nioBufferCount();
    long written = count == 0 ? 0 : connection.output().write(buffers, 0, count);
    boolean whole = count == 0 || !buffers[count - 1].hasRemaining();
    flushed.removeBytes(written);
    return whole;
  }

  private static boolean writeRegion(
      ChannelOutboundBuffer flushed, FileRegion region, Connection connection) throws IOException {
    if (region.transferred() < region.count()) {
      long written = region.transferTo(connection.output(), region.transferred());
      if (written <= 0) {
        return false;
      }
      boolean done = region.transferred() >= region.count();
      flushed.progress(written);
      if (!done) {
        return true;
      }
    }
    flushed.remove();
    return true;
  }
}
