package org.hotverbs.transfer.internal.disk;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryTest {
  @Test
  void anotherMountIsKnownBeforeAnyFileIsMoved(@TempDir Path folder) throws IOException {
    try (Directory here = Directory.open(folder);
        Directory below = Directory.open(Files.createDirectory(folder.resolve("below")));
        Directory elsewhere = Directory.open(Path.of("/proc"))) {
      assertTrue(here.canMoveTo(below));
      assertFalse(here.canMoveTo(elsewhere));
    }
  }
}
