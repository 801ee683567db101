package org.hotverbs.transfer.internal;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.Memory;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.Receiver;
import org.hotverbs.transfer.TransferOptions;
import org.hotverbs.transfer.internal.wire.Request;

/** Receives from senders that know the token. */
public final class ChannelReceiver implements Receiver {
  private final Endpoint endpoint;
  private final Listener listener;
  private final Memory memory;
  private final Path folder;
  private final TransferOptions options;

  public ChannelReceiver(
      Rdma rdma, InetSocketAddress address, Path folder, TransferOptions options) {
    this.folder = folder;
    this.options = options;
    endpoint = Conversation.endpoint(rdma, options);
    try {
      memory = endpoint.domain().allocate(Request.SLOTS * Request.MAX_DATA_BYTES);
      listener = endpoint.listen(address);
    } catch (RuntimeException e) {
      endpoint.close();
      throw e;
    }
  }

  @Override
  public InetSocketAddress address() {
    return listener.address();
  }

  @Override
  public Progress receive() throws IOException, InterruptedException {
    return Receiving.run(
        new Conversation(listener.accept(Conversation.FOREVER)), memory, folder, options);
  }

  @Override
  public void close() {
    endpoint.close();
  }
}
