package org.hotverbs.manager.internal.lifecycle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DriverJarTest {
  private static final int ENTRY_HEADER_BYTES = 30;

  @Test
  void aJarThatIsCutShortIsRefusedWithAReason(@TempDir Path folder) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream out = new ZipOutputStream(bytes)) {
      out.putNextEntry(new ZipEntry("a/Driver.class"));
      out.write(new byte[100]);
    }
    byte[] whole = bytes.toByteArray();
    Path jar = folder.resolve("driver.jar");

    for (int length = 0; length < whole.length; length++) {
      String reason = refusalOf(Files.write(jar, Arrays.copyOf(whole, length)));
      assertFalse(reason.contains("null"), "length=" + length + ": " + reason);
    }
    assertEquals(
        "it is corrupt, or no jar: it ends too early; copy it again",
        refusalOf(Files.write(jar, Arrays.copyOf(whole, ENTRY_HEADER_BYTES + 1))));
  }

  private static String refusalOf(Path jar) {
    return String.valueOf(
        assertThrows(RdmaException.class, () -> DriverJar.read(jar)).getMessage());
  }
}
