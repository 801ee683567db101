package org.hotverbs.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HolesTest extends Fixture {
  private Path sparse(String name, long length, long... dataAt) throws IOException {
    Path path = from.resolve(name);
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(length);
      for (long offset : dataAt) {
        file.seek(offset);
        file.writeBytes("data");
      }
    }
    return path;
  }

  private static long kibibytesOnDisk(Path file) throws IOException {
    Process du = new ProcessBuilder("du", "-k", file.toString()).start();
    return Long.parseLong(du.inputReader().readLine().split("\t", -1)[0]);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void holesStayHoles(boolean encryption) throws Exception {
    sending.encryption(encryption);
    receiving.encryption(encryption);
    List<Path> files =
        List.of(
            sparse("empty", 20 * MIB),
            sparse("short", 100),
            sparse("odd", 3 * MIB + 1, 0),
            sparse(
                "islands", 80 * MIB, LongStream.range(1, 40).map(i -> 2 * i * MIB - 2).toArray()),
            sparse("tail", 5 * MIB, 5 * MIB - 4));
    transfer(files.toArray(Path[]::new));
    assertIdentical();
    for (Path file : files) {
      assertTrue(
          kibibytesOnDisk(to.resolve(file.getFileName())) <= kibibytesOnDisk(file) + 16,
          file::toString);
    }
  }

  @Test
  void aPartThatEndsWithinAPageIsCarriedOnOverAHole() throws Exception {
    Path file = sparse("file", 4 * MIB, 10, 3 * MIB);
    Files.createDirectories(partOf("file").getParent());
    Files.write(partOf("file"), Arrays.copyOf(Files.readAllBytes(file), 5000));
    assertEquals(4 * MIB - 5000, transfer(file).transferredBytes());
    assertIdentical();
  }
}
