package org.hotverbs.transfer.internal.plain;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.cm.Connection;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.internal.Meter;
import org.hotverbs.transfer.internal.disk.DiskErrors;
import org.hotverbs.transfer.internal.disk.Folder;
import org.hotverbs.transfer.internal.disk.Part;
import org.hotverbs.transfer.internal.wire.Name;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Response;
import org.hotverbs.transfer.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * One transfer in the bare protocol. A file is taken as whole when the next one starts, or the
 * sender disconnects with nothing in flight.
 */
final class PlainReceiving implements PlainLink.Handler, AutoCloseable {
  static final int SLOT_BYTES = Request.MAX_SEGMENTS * 4096;
  private static final int MODE = 0x1a4; // rw-r--r--

  private record Pull(Request request, List<RemoteRegion> blocks) {}

  private final RdmaContext context;
  private final PlainLink link;
  private final MemoryRegion memory;
  private final Folder folder;
  private final Meter meter;
  private final Map<Integer, Pull> pulls = new HashMap<>();
  private @Nullable Part part;
  private int number = -1;
  private long received;

  PlainReceiving(
      RdmaContext context, PlainLink link, MemoryRegion memory, Folder folder, Meter meter) {
    this.context = context;
    this.link = link;
    this.memory = memory;
    this.folder = folder;
    this.meter = meter;
  }

  Progress run(Connection connection, Duration timeout) throws IOException, InterruptedException {
    boolean connected = true;
    while (connected) {
      connected = link.step(this, timeout);
    }
    if (!pulls.isEmpty() || !connection.isEndedByPeer()) {
      throw link.endedEarly();
    }
    commit();
    folder.finish();
    return meter.now();
  }

  @Override
  public void message(ByteBuffer bytes) throws IOException {
    Request request = Request.read(bytes);
    Pull pull = new Pull(request, new ArrayList<>());
    if (request.length() > SLOT_BYTES || pulls.putIfAbsent(request.slot(), pull) != null) {
      throw new Violation(
          "a request is too long, or its slot is in use: slot="
              + request.slot()
              + " length="
              + request.length());
    }
    SendBatch reads = new SendBatch();
    for (Request.Segment run : request.runs()) {
      if (!pull.blocks().isEmpty()) {
        reads.unsignalled();
      }
      RemoteRegion block =
          context.importRegion(
              new VerbsRegion(run.address(), run.length(), run.key()).toDescriptor());
      pull.blocks().add(block);
      reads.read(
          request.slot(),
          memory,
          (long) request.slot() * SLOT_BYTES + run.offset() - request.offset(),
          run.length(),
          block,
          0);
    }
    link.post(reads);
  }

  @Override
  public void arrived(int slot) throws IOException {
    Pull pull = Objects.requireNonNull(pulls.remove(slot));
    pull.blocks().forEach(RemoteRegion::close);
    Request request = pull.request();
    if (request.file() > number) {
      commit();
    }
    try {
      if (request.file() > number) {
        begin(request.file());
      }
      if (request.file() != number || request.offset() != received) {
        throw new Violation(
            "a request is not for the next bytes: file="
                + request.file()
                + " offset="
                + request.offset()
                + " received="
                + received);
      }
      Objects.requireNonNull(part)
          .append(memory.buffer().slice(slot * SLOT_BYTES, request.length()));
    } catch (IOException e) {
      throw DiskErrors.cannot("receive " + name(), e);
    }
    received += request.length();
    meter.transferred(request.length());
    link.send(slot, new Response(request.id())::write);
  }

  /** Drops an unfinished file, which this protocol could never resume. */
  @Override
  public void close() throws IOException {
    pulls.values().forEach(pull -> pull.blocks().forEach(RemoteRegion::close));
    if (part != null) {
      part.discard();
    }
  }

  private void begin(int file) throws IOException {
    number = file;
    received = 0;
    part = folder.openPart(name());
    part.keep(0);
  }

  private void commit() throws IOException {
    if (part != null) {
      try {
        part.commit(MODE, FileTime.from(Instant.now()));
        part.close();
      } catch (IOException e) {
        throw DiskErrors.cannot("receive " + name(), e);
      }
      part = null;
      meter.fileDone();
    }
  }

  private Name name() throws Violation {
    return Name.of(("rx_" + number).getBytes(StandardCharsets.US_ASCII));
  }
}
