package org.hotverbs.tools.bench;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.hotverbs.channel.Channel;
import org.jspecify.annotations.Nullable;

/** Calls a channel's {@code sendAsync} and {@code receiveAsync}, and waits for each future. */
final class FutureMessenger implements Messenger {
  private final Channel channel;
  private final ByteBuffer outbound;
  private final ByteBuffer inbound;

  FutureMessenger(Channel channel, int size) {
    this.channel = channel;
    outbound = ByteBuffer.allocateDirect(size);
    inbound = ByteBuffer.allocateDirect(size);
  }

  @Override
  public void send(int length) throws IOException, InterruptedException {
    await(channel.sendAsync(outbound.clear().limit(length), Spinner.PATIENCE));
  }

  @Override
  public int receive(int expected) throws IOException, InterruptedException {
    return Objects.requireNonNull(await(channel.receiveAsync(inbound.clear(), Spinner.PATIENCE)));
  }

  static <T> @Nullable T await(Future<T> future) throws IOException, InterruptedException {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
    }
  }
}
