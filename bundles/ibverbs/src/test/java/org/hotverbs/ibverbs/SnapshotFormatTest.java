package org.hotverbs.ibverbs;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ibverbs.Records.Root;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Restoring checks a snapshot before it reaches the library, so these need none. */
class SnapshotFormatTest {
  private final Holdings holdings = Holdings.create();
  private final Session session =
      new VerbsSession(
          null,
          DeviceInfo.builder("rxe0", DeviceInfo.Subsystem.INFINIBAND)
              .nodeGuid("0000:0000:0000:000a")
              .build(),
          new Quirks() {});

  @AfterEach
  void release() {
    holdings.close();
  }

  @Test
  void anotherFormatOrALaterVersionIsRefused() {
    assertRefused("format soft", new Snapshot("soft", 1, new byte[16]));
    assertRefused("version 3", new Snapshot("ibverbs", 3, new byte[16]));
    assertRefused("length=0xf", new Snapshot("ibverbs", 1, new byte[15]));
  }

  @Test
  void anAddressThatIsNoRootIsNeverFollowed() {
    assertRefused("root=0x8", pointingAt(8));
    assertRefused("root=", pointingAt(holdings.allocate(64)));
  }

  @Test
  void anotherDevicesSnapshotIsRefused() {
    long root = holdings.allocate(64);
    Raw.putLong(root + Root.MAGIC, Root.MAGIC_VALUE);
    Raw.putLong(root + Root.GUID, 0xb);
    assertRefused("guid=0xb", pointingAt(root));
  }

  @Test
  void aSnapshotOfAReleasedDeviceIsRefused() {
    Snapshot snapshot = pointingAt(holdings.allocate(64));
    holdings.close();
    assertRefused("not open", snapshot);
  }

  private Snapshot pointingAt(long root) {
    return new Snapshot(
        "ibverbs", 1, ByteBuffer.allocate(16).putLong(holdings.id()).putLong(root).array());
  }

  private void assertRefused(String reason, Snapshot snapshot) {
    String message =
        assertThrows(RdmaException.class, () -> session.restore(snapshot)).getMessage();
    assertTrue(message.contains(reason), message);
  }
}
