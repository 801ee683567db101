package org.hotverbs.kernel.nics;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.OptionalLong;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A snapshot keeps version 1 for as long as a driver of that version would read it rightly. */
class SnapshotsInGuest extends Rig {
  @Test
  void aChosenPartitionRaisesTheVersion() throws Exception {
    start(Nic.CONNECTX_INFINIBAND);
    Session session = openSession();
    try {
      session.openContext(1, source());
      assertEquals(1, session.snapshot().version());
      session.openContext(1, source(), 2);
      assertEquals(2, session.snapshot().version());
    } finally {
      session.resources().close();
    }
  }

  @ParameterizedTest
  @CsvSource({"CONNECTX, 1", "IRDMA, 2"})
  void aResetRaisesTheVersionIfItReplacesTheQueuePair(Nic nic, int version) throws Exception {
    start(nic);
    Session session = openSession();
    try {
      long context = session.openContext(1, source());
      long queue = session.createCompletionQueue(context, 2);
      long queuePair =
          session.createQueuePair(
              context, new QueuePairSpec(queue, queue, OptionalLong.empty(), 1, 1, 1, 0));
      session.halt(queuePair);
      assertEquals(1, session.snapshot().version());
      session.reset(queuePair);
      assertEquals(version, session.snapshot().version());
    } finally {
      session.resources().close();
    }
  }

  private Session openSession() {
    Session session = new VerbsDriver().newSession(near.info());
    session.open();
    return session;
  }

  private Gid source() {
    return near.info().ports().get(0).gids().get(0);
  }
}
