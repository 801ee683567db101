package org.hotverbs.manager.handles;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.util.List;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A post checks the regions of a run of like requests once; no request may profit by that. */
class RunsTest {
  private final StagingSession session = new StagingSession();
  private final Rig rig = new Rig(session);
  private final MemoryRegion local = rig.region;
  private final MemoryRegion otherLocal = rig.context.registerUnsafe(8192, 64);
  private final RemoteRegion remote = rig.context.importRegion(local.descriptor());
  private final RemoteRegion otherRemote = rig.context.importRegion(local.descriptor());

  private List<String> seen() {
    return session.posted.stream()
        .map(request -> request.opcode() + " " + request.address() + " " + request.remoteAddress())
        .toList();
  }

  @BeforeEach
  void connect() {
    rig.queuePair.connect(rig.queuePair.address());
  }

  @Test
  void eachRequestKeepsItsOwnOperationAndRegions() {
    SendBatch batch =
        new SendBatch()
            .write(1, local, 1, 8, remote, 2)
            .read(2, local, 3, 8, remote, 4)
            .read(3, otherLocal, 5, 8, remote, 6)
            .read(4, otherLocal, 7, 8, otherRemote, 8);
    assertEquals(4, rig.queuePair.post(batch));
    assertEquals(
        List.of("WRITE 4097 1002", "READ 4099 1004", "READ 8197 1006", "READ 8199 2008"), seen());
    assertEquals(session.posted, session.staged);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"closed region", "closed import", "past the import", "no import", "read-only"})
  void anInvalidRequestEndsTheRun(String fault) {
    MemoryRegion readOnly = rig.context.register(ByteBuffer.allocateDirect(64).asReadOnlyBuffer());
    otherLocal.close();
    otherRemote.close();
    SendBatch batch =
        new SendBatch().write(1, readOnly, 0, 8, remote, 0).write(2, readOnly, 8, 8, remote, 8);
    switch (fault) {
      case "closed region" -> batch.write(3, otherLocal, 0, 8, remote, 0);
      case "closed import" -> batch.write(3, readOnly, 0, 8, otherRemote, 0);
      case "past the import" -> batch.write(3, readOnly, 0, 8, remote, 57);
      case "no import" -> batch.write(3, readOnly, 0, 8, null, 0);
      default -> batch.read(3, readOnly, 0, 8, remote, 0);
    }
    assertEquals(2, rig.queuePair.post(batch));
    assertThrows(RuntimeException.class, () -> rig.queuePair.post(batch, 2));
    assertEquals(List.of("WRITE 0 1000", "WRITE 8 1008"), seen());
  }
}
