package org.hotverbs.tools.bench;

import java.nio.ByteBuffer;
import org.hotverbs.channel.Channel;

/** Spins on a channel's {@code trySend} and {@code poll}. */
final class PollingMessenger implements Messenger {
  private final Channel channel;
  private final ByteBuffer outbound;
  private final ByteBuffer inbound;
  private final Spinner spinner = new Spinner(Spinner.POLLS_BETWEEN_CHECKS);

  PollingMessenger(Channel channel, int size) {
    this.channel = channel;
    outbound = ByteBuffer.allocateDirect(size);
    inbound = ByteBuffer.allocateDirect(size);
  }

  @Override
  public void send(int length) throws InterruptedException {
    outbound.clear().limit(length);
    spinner.reset();
    while (!channel.trySend(outbound)) {
      spinner.idle();
    }
  }

  @Override
  public int receive(int expected) throws InterruptedException {
    inbound.clear();
    spinner.reset();
    int length;
    while ((length = channel.poll(inbound)) == Channel.NONE) {
      spinner.idle();
    }
    return length;
  }
}
