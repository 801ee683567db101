package org.hotverbs.transfer.internal.disk;

import static org.hotverbs.transfer.internal.disk.WriteBack.EVERY_BYTES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class WriteBackTest {
  private final Queue<Runnable> started = new ArrayDeque<>();

  @Test
  void aSmallFileTakesNoThread() throws Exception {
    WriteBack writeBack = new WriteBack(started::add, () -> {});
    writeBack.wrote(EVERY_BYTES - 1);
    writeBack.await();
    assertEquals(0, started.size());
  }

  @Test
  void writingGoesOnBesideOneSyncAtATime() throws Exception {
    WriteBack writeBack = new WriteBack(started::add, () -> {});
    for (int i = 0; i < 5; i++) {
      writeBack.wrote(EVERY_BYTES);
    }
    assertEquals(1, started.size());
    started.remove().run();
    writeBack.wrote(1);
    assertEquals(1, started.size());
  }

  @Test
  void aFailedSyncIsNotForgottenByTheNextOneOrAtTheEnd() throws Exception {
    IOException error = new IOException("Input/output error");
    WriteBack writeBack =
        new WriteBack(
            Runnable::run,
            () -> {
              throw error;
            });
    writeBack.wrote(EVERY_BYTES);
    assertSame(error, assertThrows(IOException.class, () -> writeBack.wrote(EVERY_BYTES)));
    assertSame(error, assertThrows(IOException.class, writeBack::await));
  }
}
