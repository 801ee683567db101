package org.hotverbs.tools.bench;

import java.nio.ByteBuffer;
import org.hotverbs.channel.Channel;

/** Calls a channel's {@code send} and {@code receive}. */
final class BlockingMessenger implements Messenger {
  private final Channel channel;
  private final ByteBuffer outbound;
  private final ByteBuffer inbound;

  BlockingMessenger(Channel channel, int size) {
    this.channel = channel;
    outbound = ByteBuffer.allocateDirect(size);
    inbound = ByteBuffer.allocateDirect(size);
  }

  @Override
  public void send(int length) throws InterruptedException {
    channel.send(outbound.clear().limit(length), Spinner.PATIENCE);
  }

  @Override
  public int receive(int expected) throws InterruptedException {
    return channel.receive(inbound.clear(), Spinner.PATIENCE);
  }
}
