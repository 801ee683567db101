package org.hotverbs.transfer.internal.plain;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.spi.Buffers;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.TransferOptions;
import org.hotverbs.transfer.internal.Meter;
import org.hotverbs.transfer.internal.disk.Source;
import org.hotverbs.transfer.internal.wire.Message;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Response;
import org.hotverbs.transfer.internal.wire.Violation;

/** Sends files in the bare protocol, strictly one after another. */
public final class PlainSending implements PlainLink.Handler {
  /** The original's receiver has blocks of this size. */
  private static final int SEGMENT_BYTES = 4096;

  private static final int SLOT_BYTES = Request.MAX_SEGMENTS * SEGMENT_BYTES;
  private static final int MAX_SEQUENCE = 0xffff;

  private record Offered(int id, MemoryRegion region) {}

  private final RdmaContext context;
  private final PlainLink link;
  private final Meter meter;
  private final Duration timeout;
  private final ByteBuffer blocks = Buffers.allocatePages(Request.SLOTS * SLOT_BYTES);
  private final Map<Integer, Offered> offered = new HashMap<>();
  private int sequence;

  private PlainSending(RdmaContext context, Meter meter, Duration timeout) {
    this.context = context;
    this.link = new PlainLink(context, "the receiver did not take all, and only it knows why");
    this.meter = meter;
    this.timeout = timeout;
  }

  public static Progress run(
      Rdma rdma, InetSocketAddress receiver, List<Path> paths, TransferOptions options)
      throws IOException, InterruptedException {
    List<Source> sources = Source.named(paths);
    if (sources.size() > Message.MAX_FILES) {
      throw new IllegalArgumentException(
          "the plain protocol carries at most "
              + Message.MAX_FILES
              + " files: files="
              + sources.size());
    }
    // Before connecting: the protocol has no way to tell the receiver of an error.
    for (Source source : sources) {
      if (!source.attributes().isRegularFile()) {
        throw new IllegalArgumentException(
            "the plain protocol carries only files: path=" + source.path());
      }
      source.open().close();
    }
    InetSocketAddress peer =
        new InetSocketAddress(InetAddress.getByName(receiver.getHostString()), receiver.getPort());
    try (RdmaContext context = PlainLink.open(rdma, sourceFor(peer), options)) {
      PlainSending sending =
          new PlainSending(
              context,
              new Meter(options, sources.stream().mapToLong(Source::size).sum()),
              options.timeout());
      context
          .connectionManager()
          .connect(
              sending.link.queuePair,
              peer,
              new byte[0],
              PlainLink.connectOptions(rdma, options),
              options.timeout());
      for (int number = 0; number < sources.size(); number++) {
        sending.send(sources.get(number), number);
      }
      return sending.meter.now();
    }
  }

  @Override
  public void message(ByteBuffer bytes) throws Violation {
    Response response = Response.read(bytes);
    Offered request = offered.remove(response.slot());
    if (request == null || request.id() != response.id()) {
      throw new Violation("it answers no request: " + response);
    }
    meter.transferred(request.region().length());
    request.region().close();
  }

  @Override
  public void arrived(int slot) {
    throw new IllegalStateException("a sender reads nothing");
  }

  private void send(Source source, int number) throws IOException, InterruptedException {
    if (source.size() == 0) {
      meter.skipped(source.path(), "the plain protocol cannot carry an empty file");
      return;
    }
    try (FileChannel file = source.open()) {
      for (long offset = 0; offset < source.size(); offset += SLOT_BYTES) {
        awaitAtMost(Request.SLOTS - 1);
        int slot =
            IntStream.range(0, Request.SLOTS)
                .filter(candidate -> !offered.containsKey(candidate))
                .findFirst()
                .orElseThrow();
        ByteBuffer bytes =
            blocks.slice(slot * SLOT_BYTES, (int) Math.min(SLOT_BYTES, source.size() - offset));
        source.read(file, bytes, offset);
        offer(slot, bytes, number, offset);
      }
      source.requireUnchanged(file);
    }
    awaitAtMost(0);
    meter.fileDone();
  }

  private void offer(int slot, ByteBuffer bytes, int number, long offset) throws IOException {
    MemoryRegion region = context.register(bytes, Access.REMOTE_READ);
    VerbsRegion where = VerbsRegion.from(region.descriptor());
    // Never 0, since the original takes an id of 0 as unset.
    sequence = sequence % MAX_SEQUENCE + 1;
    Request request =
        Request.offering(
            slot,
            sequence,
            number,
            new Request.Segment(where.rkey(), (int) region.length(), where.address(), offset),
            SEGMENT_BYTES);
    offered.put(slot, new Offered(request.id(), region));
    link.send(slot, request::write);
  }

  private void awaitAtMost(int inFlight) throws IOException, InterruptedException {
    while (offered.size() > inFlight) {
      if (!link.step(this, timeout)) {
        throw link.endedEarly();
      }
    }
  }

  /** Asks the kernel for its route. Nothing is sent. */
  private static InetAddress sourceFor(InetSocketAddress peer) throws IOException {
    try (DatagramSocket socket = new DatagramSocket(null)) {
      socket.connect(peer);
      return socket.getLocalAddress();
    }
  }
}
