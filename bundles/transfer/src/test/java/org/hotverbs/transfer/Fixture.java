package org.hotverbs.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.transfer.internal.wire.Checksum;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * A folder to send from, one to receive into and one that must stay untouched, on a software
 * device.
 */
@Timeout(120)
abstract class Fixture {
  static final String TOKEN = "open sesame";
  static final String STAGING = ".hotverbs-partial";
  static final int MIB = 1 << 20;

  final DeviceManager manager =
      DeviceManager.open(
          Settings.of(Map.of(Settings.SYSFS, "/nonexistent")), List.of(new SoftDriver()));
  final ExecutorService background = Executors.newCachedThreadPool();
  final TransferOptions.Builder sending = TransferOptions.withToken(TOKEN);
  final TransferOptions.Builder receiving = TransferOptions.withToken(TOKEN);
  Path from;
  Path to;
  Path outside;

  @BeforeEach
  void makeFolders(@TempDir Path root) throws IOException {
    from = Files.createDirectory(root.resolve("from"));
    to = Files.createDirectory(root.resolve("to"));
    outside = Files.createDirectory(root.resolve("outside"));
    Files.writeString(outside.resolve("precious"), "untouched");
  }

  @AfterEach
  void stop() throws IOException {
    background.shutdownNow();
    manager.close();
    assertEquals(List.of("precious"), names(outside));
    assertEquals("untouched", Files.readString(outside.resolve("precious")));
  }

  Receiver listen() throws IOException {
    return Receiver.listen(
        manager, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), to, receiving.build());
  }

  /**
   * Runs a transfer that must succeed, and returns the sender's account, which the receiver's must
   * match.
   */
  Progress transfer(Path... paths) throws Exception {
    try (Receiver receiver = listen()) {
      Future<Progress> received = background.submit(receiver::receive);
      Progress sent = Sender.send(manager, receiver.address(), List.of(paths), sending.build());
      assertEquals(counts(sent), counts(received.get()));
      return sent;
    }
  }

  void assertBothFail(String words, Path... paths) throws Exception {
    try (Receiver receiver = listen()) {
      Future<Progress> received = background.submit(receiver::receive);
      assertSays(
          words,
          assertThrows(
              IOException.class,
              () -> Sender.send(manager, receiver.address(), List.of(paths), sending.build())));
      assertFails(words, received);
    }
  }

  static void assertFails(String words, Future<?> side) {
    assertSays(
        words,
        assertInstanceOf(
            IOException.class, assertThrows(ExecutionException.class, side::get).getCause()));
  }

  static void assertSays(String words, Throwable failure) {
    if (!failure.getMessage().contains(words)) {
      throw new AssertionError("expected: " + words, failure);
    }
  }

  static List<Long> counts(Progress done) {
    return List.of(done.files(), done.folders(), done.bytes(), done.transferredBytes());
  }

  static Path write(Path file, int length) throws IOException {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    Files.createDirectories(file.getParent());
    return Files.write(file, bytes);
  }

  static Path chmod(Path path, String mode) throws IOException {
    return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  static List<String> names(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
    }
  }

  /** Returns where the receiver keeps the unfinished copy of a file. */
  Path partOf(String path) {
    Checksum sum = new Checksum();
    sum.add(StandardCharsets.UTF_8.encode(path));
    return to.resolve(STAGING).resolve(sum.value() + ".part");
  }

  /** Checks that all under {@code from} has arrived as it is, and nothing else is left. */
  void assertIdentical() throws IOException {
    assertEquals(describe(from), describe(to));
  }

  private static Map<Path, String> describe(Path root) throws IOException {
    Map<Path, String> found = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.skip(1).toList()) {
        found.put(
            root.relativize(path),
            PosixFilePermissions.toString(
                    Files.getPosixFilePermissions(path, LinkOption.NOFOLLOW_LINKS))
                + (Files.isRegularFile(path)
                    ? " " + Files.size(path) + " " + Arrays.hashCode(Files.readAllBytes(path))
                    : ""));
      }
    }
    return found;
  }
}
