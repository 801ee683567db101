package org.hotverbs.transfer;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.transfer.internal.ChannelReceiver;
import org.hotverbs.transfer.internal.disk.Destination;
import org.hotverbs.transfer.internal.plain.PlainReceiver;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Takes transfers into one folder, one sender after another. One thread receives; any may close.
 */
@ProviderType
public interface Receiver extends AutoCloseable {
  /**
   * Listens at an address, where port 0 takes a free one, and creates the folder if it is missing.
   */
  static Receiver listen(Rdma rdma, InetSocketAddress address, Path folder, TransferOptions options)
      throws IOException {
    Destination.prepare(folder);
    try {
      return options.token().isPresent()
          ? new ChannelReceiver(rdma, address, folder, options)
          : new PlainReceiver(rdma, address, folder, options);
    } catch (RdmaException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  InetSocketAddress address();

  /**
   * Waits for a sender, and returns once all that it sent is on disk.
   *
   * @throws IOException if that transfer failed; the receiver can take the next
   * @throws RdmaException if the receiver is closed, or can no longer listen
   */
  Progress receive() throws IOException, InterruptedException;

  /** Stops listening, and fails a transfer that is under way. */
  @Override
  void close();
}
