package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code receive} into folders that lack what NFS, Lustre, SMB or FAT mounts may, by a preloaded
 * library.
 */
@Tag("slow")
class SharedFileSystemIT {
  @TempDir Path folder;
  private Processes processes;

  @BeforeEach
  void prepare() {
    processes = new Processes(folder);
  }

  @AfterEach
  void stop() throws InterruptedException {
    processes.stop();
  }

  @ParameterizedTest
  @ValueSource(strings = {"locks", "modes", "times", "syncs", "removal", "modes times quietly"})
  void theContentArrivesAndWhatIsNotKeptIsSaid(String lacks) throws Exception {
    byte[] content = new byte[3 << 20];
    new Random(1).nextBytes(content);
    Path file =
        Files.write(Files.createDirectories(folder.resolve("data/inner")).resolve("file"), content);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r-x------"));
    Files.setLastModifiedTime(file, FileTime.fromMillis(86_400_000));
    Files.setPosixFilePermissions(file.getParent(), PosixFilePermissions.fromString("rwx--x---"));

    Program.Running receiver = receiveLacking(lacks);
    sendData(receiver).succeeded();
    String said = receiver.finish().succeeded().err();

    Path copy = folder.resolve("share/in/data/inner/file");
    assertArrayEquals(content, Files.readAllBytes(copy));
    assertEquals(
        lacks.contains("removal"), Files.exists(folder.resolve("share/in/.hotverbs-partial")));
    assertEquals(lacks.contains("syncs"), said.contains("cannot sync folders"), said);
    assertEquals(lacks.contains("locks"), said.contains("has no locks"), said);
    assertEquals(lacks.contains("modes"), said.contains("does not keep permissions"), said);
    assertEquals(lacks.contains("times"), said.contains("does not keep the files' times"), said);
    assertEquals(
        lacks.contains("modes"),
        !Files.getPosixFilePermissions(copy).equals(Files.getPosixFilePermissions(file)));
    assertEquals(
        lacks.contains("times"),
        !Files.getLastModifiedTime(copy).equals(Files.getLastModifiedTime(file)));
  }

  @Test
  void namesThatItRefusesAreListedAndAllElseArrives() throws Exception {
    List<String> kept = List.of("a", "inner/z", "z");
    for (String name :
        Stream.concat(kept.stream(), Stream.of("b:c", "d:e/f", "d:e/g/h", "inner/i:j")).toList()) {
      writeData(name, name.repeat(10_000));
    }
    Program.Running receiver = receiveLacking("names");
    Program sender = sendData(receiver);
    Program received = receiver.finish();

    assertEquals(List.of(1, 1), List.of(sender.status(), received.status()));
    assertTrue(sender.err().contains("and 2 more"), sender::toString);
    for (String name : List.of("b:c", "d:e", "inner/i:j")) {
      assertTrue(received.err().contains("left out data/" + name + ","), received::toString);
    }
    Path copy = folder.resolve("share/in/data");
    try (Stream<Path> files = Files.walk(copy.getParent())) {
      assertEquals(
          kept,
          files
              .filter(Files::isRegularFile)
              .map(it -> copy.relativize(it).toString())
              .sorted()
              .toList());
    }
    for (String name : kept) {
      assertEquals(name.repeat(10_000), Files.readString(copy.resolve(name)));
    }
  }

  @Test
  void ofNamesThatDifferOnlyInCaseOneArrivesAndTheOtherIsListed() throws Exception {
    List<List<String>> rivals = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      rivals.add(List.of(i + "/mark.h", i + "/MARK.h"));
    }
    rivals.add(List.of("docs/same", "Docs/SAME"));
    rivals.add(List.of("build", "Build/file"));
    rivals.add(List.of("Tools", "tools/file"));
    for (String name :
        Stream.concat(rivals.stream().flatMap(List::stream), Stream.of("z")).toList()) {
      writeData(name, name);
    }
    Path copy = folder.resolve("share/in/data");
    Files.writeString(Files.createDirectories(copy).resolve("z"), "outdated");

    Program.Running receiver = receiveLacking("case");
    Program sender = sendData(receiver);
    Program received = receiver.finish();

    assertEquals(List.of(1, 1), List.of(sender.status(), received.status()));
    assertTrue(sender.err().contains("and " + (rivals.size() - 1) + " more"), sender::toString);
    List<String> contents = new ArrayList<>();
    try (Stream<Path> files = Files.walk(copy)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        contents.add(Files.readString(file));
        assertEquals(Path.of(Files.readString(file)).getFileName(), file.getFileName());
      }
    }
    assertTrue(contents.contains("z"), contents::toString);
    for (List<String> pair : rivals) {
      List<String> lost = pair.stream().filter(name -> !contents.contains(name)).toList();
      assertEquals(1, lost.size(), () -> pair + " in " + contents);
      String notice = "left out data/" + lost.get(0).replace("/file", "") + ", since ";
      assertTrue(
          received.err().lines().anyMatch(it -> it.contains(notice) && it.contains("letter case")),
          received::toString);
    }
  }

  private void writeData(String name, String content) throws Exception {
    Path file = folder.resolve("data").resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, content);
  }

  private Program sendData(Program.Running receiver) throws Exception {
    return processes.hotverbs(
        "send", "--token", "t", receiver.expect("listening on (\\S+)\n"), "data");
  }

  private Program.Running receiveLacking(String lacks) throws Exception {
    Tier.requirePrograms("shared file systems", "gcc");
    String source = Path.of("src/test/c/lacking.c").toAbsolutePath().toString();
    processes
        .start(List.of("gcc", "-shared", "-fPIC", "-o", "lacking.so", source, "-ldl"))
        .finish()
        .succeeded();
    return processes.start(
        List.of(
            "env",
            "LACKS=" + lacks,
            "LD_PRELOAD=" + folder.resolve("lacking.so"),
            Processes.HOTVERBS),
        "receive --once --overwrite --token t --listen 127.0.0.1:0 share/in".split(" ", -1));
  }
}
