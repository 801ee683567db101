package org.hotverbs.transfer;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.transfer.internal.Sending;
import org.hotverbs.transfer.internal.plain.PlainSending;

/** Sends files and folders. Thread-safe. */
public final class Sender {
  private Sender() {}

  /**
   * Sends each path under its last name, and returns once the receiver has all of it on disk. After
   * a failure or an interrupt, the same call carries on where this one stopped.
   *
   * @throws IOException with the first thing that went wrong on either side
   */
  public static Progress send(
      Rdma rdma, InetSocketAddress receiver, List<Path> paths, TransferOptions options)
      throws IOException, InterruptedException {
    try {
      return options.token().isPresent()
          ? Sending.run(rdma, receiver, paths, options)
          : PlainSending.run(rdma, receiver, paths, options);
    } catch (RdmaException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
