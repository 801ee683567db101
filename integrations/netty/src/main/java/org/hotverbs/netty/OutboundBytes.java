package org.hotverbs.netty;

import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.hotverbs.channel.socket.SocketStream;

/** Writes what was flushed to a stream, as far as that has room. Runs on the event loop. */
final class OutboundBytes {
  private static final int MAX_BUFFERS = 1024;
  private static final int MAX_BYTES = 4 << 20;

  private OutboundBytes() {}

  /** Returns whether the stream took all that it was offered in so many writes. */
  static boolean write(ChannelOutboundBuffer flushed, SocketStream stream, int maxWrites)
      throws IOException {
    boolean hasRoom = true;
    for (int i = 0; hasRoom && i < maxWrites && !flushed.isEmpty(); i++) {
      hasRoom =
          flushed.current() instanceof FileRegion region
              ? writeRegion(flushed, region, stream)
              : writeBuffers(flushed, stream);
    }
    return hasRoom;
  }

  private static boolean writeBuffers(ChannelOutboundBuffer flushed, SocketStream stream)
      throws IOException {
    ByteBuffer[] buffers = flushed.nioBuffers(MAX_BUFFERS, MAX_BYTES);
    int count = flushed.nioBufferCount();
    long written = count == 0 ? 0 : stream.write(buffers, 0, count);
    boolean whole = count == 0 || !buffers[count - 1].hasRemaining();
    flushed.removeBytes(written);
    return whole;
  }

  private static boolean writeRegion(
      ChannelOutboundBuffer flushed, FileRegion region, SocketStream stream) throws IOException {
    if (region.transferred() < region.count()) {
      long written = stream.transferFrom(target -> region.transferTo(target, region.transferred()));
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
