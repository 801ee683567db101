package org.hotverbs.tools.bench;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.Future;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Memory;

/** Sends from registered memory, with several sends under way, and borrows what it receives. */
final class NoCopyMessenger implements Messenger {
  private static final int MAX_SENDS = 64;

  private final Channel channel;
  private final Memory outbound;
  private final ArrayDeque<Future<Void>> sends = new ArrayDeque<>();

  NoCopyMessenger(Channel channel, int size) {
    this.channel = channel;
    outbound = channel.endpoint().domain().allocate(size);
  }

  @Override
  public void send(int length) throws IOException, InterruptedException {
    if (sends.size() == MAX_SENDS) {
      FutureMessenger.await(sends.remove());
    }
    sends.add(channel.sendAsync(outbound, 0, length, Spinner.PATIENCE));
  }

  @Override
  public int receive(int expected) throws InterruptedException {
    int length = channel.nextLength(Spinner.PATIENCE);
    if (channel.borrow() != null) {
      channel.release();
    }
    return length;
  }
}
