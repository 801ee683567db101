package org.hotverbs.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import java.io.IOException;
import org.hotverbs.channel.socket.SocketStream;

/** Moves a stream's bytes into the pipeline, while that asks for them. Runs on the event loop. */
@SuppressWarnings({
  "deprecation",
  "FutureReturnValueIgnored"
}) // Netty hands out only the old Handle.
final class InboundBytes {
  private final HotverbsSocketChannel channel;
  private volatile boolean shutDown;
  private boolean wanted;
  private boolean reading;
  private boolean endTold;

  InboundBytes(HotverbsSocketChannel channel) {
    this.channel = channel;
  }

  boolean isShutDown() {
    return shutDown;
  }

  void request() {
    wanted = true;
    resume();
  }

  void cancelRequest() {
    wanted = false;
  }

  /** Goes on with a request, if the channel is ready for that. */
  void resume() {
    if (wanted && !reading && !shutDown) {
      channel.watchReads();
    }
  }

  void shutDown() {
    if (!shutDown) {
      shutDown = true;
      if (channel.config().isAllowHalfClosure()) {
        channel.eventLoop().execute(this::tellEnd);
      }
    }
  }

  void read(SocketStream stream) {
    if (!wanted || reading || shutDown) {
      return;
    }
    ChannelPipeline pipeline = channel.pipeline();
    RecvByteBufAllocator.Handle sizes = channel.unsafe().recvBufAllocHandle();
    sizes.reset(channel.config());
    Throwable failure = null;
    boolean hasNews = false;
    int bytes = 0;
    reading = true;
    try {
      do {
        bytes = readBuffer(stream, sizes);
        hasNews |= bytes != 0;
      } while (bytes > 0 && sizes.continueReading() && !shutDown && channel.isOpen());
    } catch (Throwable e) {
      failure = e;
    }
    // What woke the loop may have been Hotverbs' own bytes, and no end of a read for the pipeline.
    if (hasNews || failure != null) {
      sizes.readComplete();
      pipeline.fireChannelReadComplete();
    }
    reading = false;
    if (failure != null) {
      pipeline.fireExceptionCaught(failure);
    }
    if (bytes < 0 || failure instanceof IOException || failure instanceof OutOfMemoryError) {
      reachedEnd();
    } else {
      resume();
    }
  }

  private int readBuffer(SocketStream stream, RecvByteBufAllocator.Handle sizes)
      throws IOException {
    ByteBuf buffer = sizes.allocate(channel.alloc());
    int bytes;
    try {
      sizes.attemptedBytesRead(buffer.writableBytes());
      bytes = buffer.writeBytes(stream, buffer.writableBytes());
      sizes.lastBytesRead(bytes);
    } catch (Throwable e) {
      buffer.release();
      throw e;
    }
    if (bytes > 0) {
      sizes.incMessagesRead(1);
      wanted = false;
      channel.pipeline().fireChannelRead(buffer);
    } else {
      buffer.release();
    }
    return bytes;
  }

  private void reachedEnd() {
    if (!channel.config().isAllowHalfClosure()) {
      channel.unsafe().close(channel.unsafe().voidPromise());
    } else if (!shutDown && channel.isOpen()) {
      shutDown = true;
      channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
      tellEnd();
    }
  }

  private void tellEnd() {
    if (!endTold && channel.isOpen()) {
      endTold = true;
      channel.pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    }
  }
}
