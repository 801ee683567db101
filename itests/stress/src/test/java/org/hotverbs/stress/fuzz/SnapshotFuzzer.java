package org.hotverbs.stress.fuzz;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;

/** Jazzer's target for the envelope and each driver's restore. No session is ever resumed. */
public final class SnapshotFuzzer {
  private static final int PAYLOAD_BYTES = 16;
  private static final DeviceInfo DEVICE =
      DeviceInfo.builder("soft0", DeviceInfo.Subsystem.SOFTWARE).build();

  private static SnapshotFuzzer instance;

  private final Session opened = new SoftDriver().newSession(DEVICE);
  private final List<Session> readers =
      Stream.of(new SoftDriver(), new VerbsDriver())
          .filter(driver -> driver.unavailableReason().isEmpty())
          .map(driver -> driver.newSession(DEVICE))
          .toList();
  private final Holdings strangers = Holdings.create();
  private final Snapshot genuine;
  private final long[] bases;

  private SnapshotFuzzer() {
    opened.open();
    genuine = opened.snapshot();
    ByteBuffer payload = genuine.payload("soft", 1);
    bases =
        new long[] {
          0,
          payload.getLong(),
          payload.getLong(),
          opened.createCompletionQueue(1, 1),
          strangers.id(),
          strangers.allocate(1)
        };
  }

  public static void fuzzerInitialize() {
    instance = new SnapshotFuzzer();
  }

  public static void fuzzerTearDown() throws Exception {
    instance.readers.forEach(Session::detach);
    instance.opened.detach();
    instance.opened.resources().close();
    instance.strangers.close();
  }

  public static void fuzzerTestOneInput(byte[] input) {
    instance.parse(input);
    instance.parse(withChecksum(input));
    instance.restore(new Snapshot("soft", 1, input));
    instance.restore(new Snapshot("ibverbs", 1, input));
    instance.restoreNearLiveValues(ByteBuffer.wrap(Arrays.copyOf(input, 4)));
  }

  /** No fuzzer would guess an id and an address, so it picks among live ones and shifts them. */
  private void restoreNearLiveValues(ByteBuffer choices) {
    ByteBuffer payload = ByteBuffer.allocate(PAYLOAD_BYTES);
    while (payload.hasRemaining()) {
      payload.putLong(bases[Math.floorMod(choices.get(), bases.length)] + choices.get());
    }
    restore(new Snapshot("soft", 1, payload.array()));
    restore(new Snapshot("ibverbs", 1, payload.array()));
  }

  private void parse(byte[] bytes) {
    AddressFuzzer.unlessRefused(
        () -> Snapshot.fromBytes(bytes),
        snapshot -> {
          assertArrayEquals(bytes, snapshot.toBytes());
          restore(snapshot);
        });
  }

  private void restore(Snapshot snapshot) {
    boolean isGenuine = Arrays.equals(genuine.toBytes(), snapshot.toBytes());
    assertEquals(
        isGenuine ? 1 : 0, readers.stream().filter(reader -> accepts(reader, snapshot)).count());
  }

  private static boolean accepts(Session reader, Snapshot snapshot) {
    try {
      reader.restore(snapshot);
      return true;
    } catch (RdmaException refusal) {
      return false;
    }
  }

  private static byte[] withChecksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return ByteBuffer.allocate(bytes.length + Integer.BYTES)
        .put(bytes)
        .putInt((int) crc.getValue())
        .array();
  }
}
