package org.hotverbs.transfer.internal.plain;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.cm.ConnectionListener;
import org.hotverbs.rdma.cm.ConnectionRequest;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.Receiver;
import org.hotverbs.transfer.TransferOptions;
import org.hotverbs.transfer.internal.Meter;
import org.hotverbs.transfer.internal.disk.Destination;
import org.hotverbs.transfer.internal.disk.Folder;
import org.hotverbs.transfer.internal.wire.Request;

/** Receives in the bare protocol, from anybody who can reach the port. */
public final class PlainReceiver implements Receiver {
  private static final int BACKLOG = 16;

  private final RdmaContext context;
  private final ConnectionListener listener;
  private final MemoryRegion blocks;
  private final Path folder;
  private final TransferOptions options;
  private final ConnectOptions connectOptions;

  public PlainReceiver(Rdma rdma, InetSocketAddress address, Path folder, TransferOptions options)
      throws IOException {
    if (address.isUnresolved() || address.getAddress().isAnyLocalAddress()) {
      throw new IllegalArgumentException(
          "the plain protocol needs the IP address of one RDMA port: address=" + address);
    }
    this.folder = folder;
    this.options = options;
    connectOptions = PlainLink.connectOptions(rdma, options);
    context = PlainLink.open(rdma, address.getAddress(), options);
    try {
      blocks = context.allocate(Request.SLOTS * PlainReceiving.SLOT_BYTES);
      listener = context.connectionManager().listen(address, BACKLOG);
    } catch (RuntimeException e) {
      context.close();
      throw e;
    }
  }

  @Override
  public InetSocketAddress address() {
    return listener.address();
  }

  @Override
  public Progress receive() throws IOException, InterruptedException {
    ConnectionRequest request = listener.next(Duration.ofSeconds(Long.MAX_VALUE)).orElseThrow();
    try (request;
        Destination destination = Destination.open(folder, options.overwrite(), options.notices());
        Folder root = destination.root();
        PlainLink link = new PlainLink(context, "the transfer was cut off");
        PlainReceiving receiving =
            new PlainReceiving(context, link, blocks, root, new Meter(options, 0))) {
      return receiving.run(
          request.accept(link.queuePair, new byte[0], connectOptions, options.timeout()),
          options.timeout());
    } catch (RdmaException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public void close() {
    context.close();
  }
}
