package org.hotverbs.driver.soft;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.roce.Outbox;
import org.hotverbs.driver.soft.roce.Transport;
import org.hotverbs.driver.soft.shm.Attachment;
import org.hotverbs.driver.soft.shm.RingReader;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.shm.SharedRing;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.device.GidAddress;

/**
 * Plays a script of writes, reads and scribbles on one shared ring. Until the first scribble, every
 * packet must come out once. After it, both ends must stay within the ring.
 */
public final class RingFuzzer implements AutoCloseable {
  private static final int GUARD_BYTES = 2 * Packet.MAX_BYTES & -Long.BYTES;
  private static final int GUARD = 0x20;
  private static final int MAX_SCRIPT_BYTES = 1024;
  private static final ByteBuffer GATHERED = ByteBuffer.allocateDirect(RingWriter.BYTES);
  private static final ByteBuffer OUT = ByteBuffer.allocateDirect(Outbox.BYTES);

  private final Holdings holdings = Holdings.create();
  private final DeviceState state = new DeviceState();
  private final RingWriter writer = new RingWriter(Raw.addressOf(GATHERED), ring -> {});
  private final RingReader reader;
  private final ByteBuffer script;
  private final long mapping = holdings.allocate(SharedRing.BYTES + GUARD_BYTES);
  private final long outbound = holdings.allocate(Attachment.BYTES);
  private final long inbound = holdings.allocate(Attachment.BYTES);
  private long now = 1;
  private long written;
  private long refused;
  private boolean scribbled;

  RingFuzzer(byte[] input) {
    script = ByteBuffer.wrap(input, 0, Math.min(input.length, MAX_SCRIPT_BYTES));
    state.create(holdings, GidAddress.of(InetAddress.getLoopbackAddress()), 4791, 4096, 1 << 20);
    Transport transport = new Transport(state, new Outbox(state, OUT, writer, () -> true));
    reader =
        new RingReader(
            state, transport, () -> true, ring -> store(state.root(), Root.INBOUND_RINGS, 0));
    for (int at = 0; at < GUARD_BYTES; at += Long.BYTES) {
      Raw.putLong(mapping + SharedRing.BYTES + at, GUARD); // Each reads as a good mark.
    }
    long start = SharedRing.CAPACITY - Long.BYTES * (1 + 16L * next());
    for (long attachment : new long[] {outbound, inbound}) {
      store(attachment, Attachment.MAPPING, mapping);
      store(attachment, Attachment.OFFSET, start);
    }
    store(mapping, SharedRing.HEAD, start);
    store(mapping, SharedRing.ATTACHED, 1);
    store(state.root(), Root.INBOUND_RINGS, inbound);
  }

  public static void fuzzerTestOneInput(byte[] input) {
    try (RingFuzzer fuzzer = new RingFuzzer(input)) {
      fuzzer.run();
    }
  }

  /** Plays the script, and returns the device's counters and how often the ring was full. */
  Map<String, Long> run() {
    while (script.hasRemaining()) {
      switch (next() % 32) {
        case 0 -> scribble(mapping + SharedRing.RECORDS + load(inbound, Attachment.OFFSET));
        case 1 -> scribble(mapping + (next() % 2 == 0 ? SharedRing.HEAD : SharedRing.ATTACHED));
        case 2, 3, 4 -> write(next(), Packet.MAX_BYTES - Packet.ICRC_BYTES);
        case 5, 6, 7, 8, 9, 10, 11, 12 -> reader.deliver(++now, now - next() % 3);
        default -> write(1 + next() % 4, Packet.BTH_BYTES + 16 * next());
      }
      for (long attachment : new long[] {outbound, inbound}) {
        long offset = load(attachment, Attachment.OFFSET);
        assertTrue(offset >= 0 && offset < SharedRing.CAPACITY && offset % Long.BYTES == 0);
      }
    }
    for (int at = 0; at < GUARD_BYTES; at += Long.BYTES) {
      assertEquals(GUARD, Raw.getLong(mapping + SharedRing.BYTES + at), "a guard was written");
    }
    while (!scribbled && reader.deliver(++now, now)) {}
    Map<String, Long> reached = state.counters();
    if (!scribbled) {
      assertEquals(written, reached.get("shm_received_packets"));
      assertEquals(written, reached.get("unknown_queue_packets"), "a packet was overwritten");
    }
    reached.put("full", refused);
    reached.put("clean", scribbled ? 0 : written);
    return reached;
  }

  private void write(int packets, int bytes) {
    for (int i = 0; i < packets; i++) {
      long at = writer.reserve(outbound, bytes, true);
      if (at == 0) {
        refused++;
        break;
      }
      Raw.clear(at, bytes);
      Raw.putInt(at, Integer.reverseBytes(Packet.DEFAULT_PARTITION));
      writer.commit(bytes);
      written++;
    }
    writer.flush();
  }

  private void scribble(long address) {
    int[] scales = {1, 8, 32, 4096, 8192, 1 << 24};
    Raw.putLong(address, (long) (byte) next() * scales[next() % scales.length]);
    scribbled = true;
  }

  private int next() {
    return script.hasRemaining() ? Byte.toUnsignedInt(script.get()) : 0;
  }

  @Override
  public void close() {
    holdings.close();
  }
}
