package org.hotverbs.stress.fuzz;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.Snapshot;
import org.junit.jupiter.api.Test;

/** Runs the targets without Jazzer, on every one-byte change and cut of some good inputs. */
class FuzzersTest {
  @Test
  void addressesAreReadBackTheSameOrRefused() {
    Stream.concat(
            Stream.of(
                    "[fe80::1%lo]:4791",
                    "127.0.0.1:65535", "::1", "a=127.0.0.1:0, b=[::1]", "86400000")
                .map(text -> text.getBytes(StandardCharsets.UTF_8)),
            Stream.of(
                new VerbsEndpoint(1, 2, 3, new GidAddress(0, 1), 1024, 16).toAddress().toBytes(),
                new VerbsRegion(1, 2, 3).toDescriptor().toBytes()))
        .forEach(good -> aroundEach(good, AddressFuzzer::fuzzerTestOneInput));
  }

  @Test
  void onlyTheGenuineSnapshotIsRestored() throws Exception {
    SnapshotFuzzer.fuzzerInitialize();
    try {
      byte[] envelope = new Snapshot("soft", 1, new byte[2]).toBytes();
      aroundEach(
          Arrays.copyOf(envelope, envelope.length - Integer.BYTES),
          SnapshotFuzzer::fuzzerTestOneInput);
      aroundEach(new byte[] {1, 0, 2, 0}, SnapshotFuzzer::fuzzerTestOneInput);
    } finally {
      SnapshotFuzzer.fuzzerTearDown();
    }
  }

  private static void aroundEach(byte[] good, Consumer<byte[]> target) {
    for (int at = 0; at < good.length; at++) {
      target.accept(Arrays.copyOf(good, at));
      for (int value = 0; value < 256; value++) {
        byte[] changed = good.clone();
        changed[at] = (byte) value;
        target.accept(changed);
      }
    }
  }
}
