package org.hotverbs.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.hotverbs.transfer.internal.disk.Source;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransferTest extends Fixture {
  @Test
  void aTreeArrivesWithItsNamesModesAndEmptyThings() throws Exception {
    Path tree = from.resolve("tree");
    for (int i = 0; i < 100; i++) {
      write(tree.resolve("many/" + i % 7 + "/" + i), i * i);
    }
    for (int length : new int[] {0, 1, 65_535, 65_536, 65_537, MIB - 1, MIB, MIB + 1, 20 * MIB}) {
      write(tree.resolve("sizes/" + length), length);
    }
    // As URIs, so that the test too is free of the locale: Japanese, Hebrew, Latin-1, controls, and
    // the longest.
    for (String name :
        List.of(
            "%E6%97%A5%E6%9C%AC",
            "%D7%A9%D7%9C%D7%95%D7%9D",
            "caf%E9",
            "a%0A%1B%5B2J%20%25%5C",
            "...",
            STAGING,
            "x".repeat(255))) {
      write(Path.of(URI.create(tree.toUri() + name + "/" + name)), 9);
    }
    chmod(Files.createDirectory(tree.resolve("empty")), "rwx-w---x");
    chmod(write(tree.resolve("sealed/tool"), 5), "r-xr-----");
    chmod(tree.resolve("sealed"), "r-xr-x---");
    FileTime then = FileTime.from(Instant.parse("2001-02-03T04:05:06.789Z"));
    Path single = Files.setLastModifiedTime(write(from.resolve("single"), 3), then);

    Progress done = transfer(tree.resolve("."), single);
    assertIdentical();
    assertEquals(then, Files.getLastModifiedTime(to.resolve("single")));
    assertEquals(List.of(118L, 19L, done.totalBytes(), done.totalBytes()), counts(done));
    assertEquals(List.of(118L, 19L, done.totalBytes(), 0L), counts(transfer(tree, single)));
    assertIdentical();
  }

  @ParameterizedTest
  @CsvSource({
    "1969-12-31 23:59:58.5, 1969-12-31T23:59:58Z",
    "1969-12-31 23:59:59.999, 1969-12-31T23:59:59Z",
    "1950-01-01 00:00:00, 1950-01-01T00:00:00Z",
    "1970-01-01 00:00:00.5, 1970-01-01T00:00:00.500Z"
  })
  void aTimeBefore1970ArrivesInWholeSeconds(String time, Instant expected) throws Exception {
    Path file = write(from.resolve("old"), 3);
    shell(from, "touch -d '" + time + " UTC' old");
    transfer(file);
    assertEquals(expected, Files.getLastModifiedTime(to.resolve("old")).toInstant());
  }

  @Test
  void aTreeArrivesWhosePathsAreLongerThanTheKernelTakes() throws Exception {
    String descend = "n=$(printf %0200d 0); for i in $(seq 30); do mkdir -p $n; cd $n; done; ";
    Path tree = Files.createDirectory(from.resolve("tree"));
    try {
      shell(tree, descend + "echo deep >file");
      Progress done = transfer(tree);
      assertEquals(List.of(1L, 31L, 5L, 5L), counts(done));
      assertEquals(5, done.totalBytes());
      shell(to.resolve("tree"), descend + "[ $(cat file) = deep ]");
    } finally {
      shell(from, "rm -rf tree"); // The JDK cannot.
      shell(to, "rm -rf tree");
    }
  }

  @Test
  void aNamedPipeIsRefusedIfItIsNamed() throws Exception {
    shell(from, "mkfifo pipe");
    IOException refusal =
        assertThrows(IOException.class, () -> Source.named(List.of(from.resolve("pipe"))));
    assertTrue(refusal.getMessage().contains("neither a file nor a folder"), refusal::toString);
  }

  private static void shell(Path folder, String script) throws Exception {
    assertEquals(
        0,
        new ProcessBuilder("bash", "-ec", script).directory(folder.toFile()).start().waitFor(),
        script);
  }

  @Test
  void linksInAFolderAreSkippedAloudAndANamedOneIsFollowed() throws Exception {
    Path tree = write(from.resolve("tree/file"), 1).getParent();
    Path link = Files.createSymbolicLink(tree.resolve("link"), outside.resolve("precious"));
    List<String> notices = new CopyOnWriteArrayList<>();
    sending.notices(notices::add);
    assertEquals(1, transfer(tree, link).skipped());
    assertEquals(
        List.of("skipped " + tree.toRealPath().resolve("link") + ": it is a link"), notices);
    assertEquals(List.of("file"), names(to.resolve("tree")));
    assertEquals("untouched", Files.readString(to.resolve("link")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"theirs", "longer than ours", ""})
  void anotherFileIsReplacedOnlyWhenAsked(String theirs) throws Exception {
    Path file = Files.writeString(from.resolve("file"), "ours..");
    Files.writeString(to.resolve("file"), theirs);
    assertBothFail("--overwrite", file);
    assertEquals(List.of("file"), names(to));
    assertEquals(theirs, Files.readString(to.resolve("file")));
    receiving.overwrite(true);
    transfer(file);
    assertIdentical();
  }

  @Test
  void modesOfWhatExistsChangeOnlyWhenAsked() throws Exception {
    Path tree =
        chmod(chmod(write(from.resolve("tree/file"), 4), "rw-rw-rw-").getParent(), "rwxrwxrwx");
    Path theirs =
        chmod(chmod(write(to.resolve("tree/file"), 4), "rw-------").getParent(), "rwx------");
    transfer(tree);
    assertEquals(
        List.of(3, 2),
        List.of(
            Files.getPosixFilePermissions(theirs).size(),
            Files.getPosixFilePermissions(theirs.resolve("file")).size()));
    receiving.overwrite(true);
    transfer(tree);
    assertIdentical();
  }

  @Test
  void linksThatLieInTheFolderLeadNowhere() throws Exception {
    Path tree = write(from.resolve("tree/precious"), 4).getParent();
    Path soft = write(from.resolve("soft"), 5);
    Path hard = write(from.resolve("hard"), 6);
    Path precious = outside.resolve("precious");
    Files.createSymbolicLink(to.resolve(STAGING), outside);
    assertBothFail("a file or a link has that name", soft);
    Files.delete(to.resolve(STAGING));

    Files.createSymbolicLink(to.resolve("soft"), precious);
    Files.createLink(to.resolve("hard"), precious);
    Files.createSymbolicLink(to.resolve("tree"), outside);
    assertBothFail("--overwrite", soft);
    receiving.overwrite(true);
    assertBothFail("a file or a link has that name", tree);
    Files.delete(to.resolve("tree"));

    Files.createSymbolicLink(
        Files.createDirectory(to.resolve(STAGING)).resolve("format"), outside.resolve("new"));
    Files.createSymbolicLink(partOf("soft"), precious);
    Files.createLink(partOf("hard"), precious);
    transfer(tree, soft, hard);
    assertIdentical();
  }

  @Test
  void theStagingFolderCannotBeSentInto() throws Exception {
    assertBothFail(
        "keeps unfinished files", write(from.resolve(STAGING + "/format"), 4).getParent());
    assertEquals(List.of(), names(to));
  }

  @Test
  void aFileThatCannotBeReadFailsBothSides() throws Exception {
    // Even root cannot read the start of this one.
    assertBothFail("Input/output error", Path.of("/proc/self/mem"));
    assertEquals(List.of(), names(to));
  }

  @Test
  void aSourceThatChangesMeanwhileFailsBothSidesAndThenArrivesWhole() throws Exception {
    Path file = write(from.resolve("file"), 40 * MIB);
    onFirstProgress(
        () -> {
          try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
            return out.write(ByteBuffer.allocate(100), 0);
          }
        });
    assertBothFail("changed while it was being sent", file);
    assertEquals(List.of(STAGING), names(to));
    assertEquals(40 * MIB, transfer(file).transferredBytes());
    assertIdentical();
  }

  @Test
  void anInterruptedTransferCarriesOn() throws Exception {
    Path file = write(from.resolve("file"), 40 * MIB);
    try (Receiver receiver = listen()) {
      Future<Progress> received = background.submit(receiver::receive);
      onFirstProgress(
          () -> {
            Thread.currentThread().interrupt();
            return null;
          });
      assertThrows(
          InterruptedException.class,
          () -> Sender.send(manager, receiver.address(), List.of(file), sending.build()));
      assertFails("interrupted", received);
    }
    long kept = Files.size(partOf("file"));
    assertTrue(kept > 0);
    assertEquals(40 * MIB - kept, transfer(file).transferredBytes());
    assertIdentical();
  }

  @ParameterizedTest
  @CsvSource({
    "'The first bytes and the rest', 13",
    "'The first bytes', 0",
    "'The first', 0",
    "'The first bites and the rest', 28",
    "'', 0"
  })
  void theKeptSampleOfVersion1IsResumedOnlyIfTheSourceStartsWithIt(String source, long transferred)
      throws Exception {
    Path staging = Files.createDirectory(to.resolve(STAGING));
    Files.writeString(staging.resolve("format"), "hotverbs partial files 1\n");
    Files.writeString(
        staging.resolve("f3c0b67212daf0cf6263fab97959dd8fb7ad06bd0482ac1338f82f69261bd835.part"),
        "The first bytes");
    Path tree = Files.createDirectory(from.resolve("tree"));
    Files.writeString(tree.resolve("notes.txt"), source);
    assertEquals(transferred, transfer(tree).transferredBytes());
    assertIdentical();
  }

  @Test
  void partsOfALaterVersionAreLeftAlone() throws Exception {
    Path format =
        Files.writeString(
            Files.createDirectory(to.resolve(STAGING)).resolve("format"),
            "hotverbs partial files 2\n");
    assertBothFail("another version", write(from.resolve("file"), 1));
    assertEquals("hotverbs partial files 2\n", Files.readString(format));
  }

  @Test
  void aSwapAndTheLossOfTheDeviceDoNotStopIt() throws Exception {
    Path file = write(from.resolve("file"), 40 * MIB);
    onFirstProgress(
        () -> {
          manager.swap("soft0", "soft");
          manager.add("soft1", new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
          manager.remove("soft0");
          return null;
        });
    assertEquals(40 * MIB, transfer(file).transferredBytes());
    assertEquals("soft1", manager.defaultDevice().name());
    assertIdentical();
  }

  @Test
  void aWrongTokenIsTurnedAwayAndTheReceiverWaitsOn() throws Exception {
    List<Path> paths = List.of(write(from.resolve("file"), 1));
    try (Receiver receiver = listen()) {
      Future<Progress> received = background.submit(receiver::receive);
      assertSays(
          "token",
          assertThrows(
              IOException.class,
              () ->
                  Sender.send(
                      manager,
                      receiver.address(),
                      paths,
                      TransferOptions.withToken("guess").build())));
      assertEquals(List.of(), names(to));
      Sender.send(manager, receiver.address(), paths, sending.build());
      assertEquals(1, received.get().files());
    }
  }

  @Test
  void mistakesAreRefusedBeforeConnecting() throws Exception {
    InetSocketAddress nowhere = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    List<Path> twins = List.of(write(from.resolve("a/x"), 1), write(from.resolve("b/x"), 1));
    assertSays(
        "one name",
        assertThrows(
            IllegalArgumentException.class,
            () -> Sender.send(manager, nowhere, twins, sending.build())));
    assertSays(
        "the path is empty",
        assertThrows(
            IOException.class,
            () -> Sender.send(manager, nowhere, List.of(Path.of("")), sending.build())));
    assertSays(
        "no such file",
        assertThrows(
            IOException.class,
            () -> Sender.send(manager, nowhere, List.of(from.resolve("absent")), sending.build())));
    assertSays(
        "needs RDMA CM",
        assertThrows(
            IOException.class,
            () -> Receiver.listen(manager, nowhere, to, TransferOptions.plain().build())));
  }

  /** Acts in the middle of a file: the sender frees no slot until this returns. */
  private void onFirstProgress(Callable<?> action) {
    FutureTask<?> once = new FutureTask<>(action);
    sending.progress(unused -> once.run());
  }
}
