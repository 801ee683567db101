package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * The {@code send} and {@code receive} commands in processes of their own. {@code .ci/long} sets
 * the full sizes.
 */
@Tag("slow")
class TransferIT {
  private static final String FILES = "hotverbs.transfer.files";
  private static final long MEBIBYTES = Long.getLong("hotverbs.transfer.mebibytes", 768);
  private static final long MEMORY_LIMIT_KIB = 256 << 10;
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int KILLED = 137;

  @TempDir Path folder;
  private final List<Side> sides = new ArrayList<>();

  @AfterEach
  void endProcesses() {
    sides.forEach(side -> side.running.process().destroyForcibly());
  }

  @Test
  @Tag("long")
  void aLargeFileArrivesThroughSwapsAndAKillOfEachSide() throws Exception {
    ByteBuffer block = ByteBuffer.allocate(1 << 20);
    new Random(1).nextBytes(block.array());
    try (FileChannel out =
        FileChannel.open(
            Files.createDirectory(folder.resolve("data")).resolve("large"),
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE)) {
      for (long i = 0; i < MEBIBYTES; i++) {
        out.write(block.clear().putLong(0, i));
      }
    }
    sendThroughTrouble(() -> partialBytes() / (double) (MEBIBYTES << 20));
  }

  @Test
  @EnabledIfSystemProperty(named = FILES, matches = ".+", disabledReason = "it is part of .ci/long")
  void manySmallFilesArriveThroughSwapsAndAKillOfEachSide() throws Exception {
    int files = Integer.getInteger(FILES);
    Random random = new Random(2);
    List<String> scripts =
        List.of(
            "plain",
            "%E6%97%A5%E6%9C%AC%E8%AA%9E",
            "%D0%BA%D0%BE%D1%82",
            "%D9%82%D8%B7%D8%A9",
            "%F0%9F%90%88");
    for (int i = 0; i < files; i++) {
      Path file =
          Path.of(
              URI.create(
                  folder.toUri()
                      + "data/"
                      + scripts.get(i / 100 % scripts.size())
                      + i / 100
                      + "/"
                      + scripts.get(i % scripts.size())
                      + i));
      byte[] bytes = new byte[i % 10 == 0 ? 0 : random.nextInt(8192)];
      random.nextBytes(bytes);
      Files.createDirectories(file.getParent());
      Files.write(file, bytes);
    }
    sendThroughTrouble(() -> entries(folder.resolve("in/data")).size() * 100.0 / files);
  }

  @Test
  void aReceiverMakesATokenAndBothSidesShowNamesAsTextInAnyLocale() throws Exception {
    String name = "\"$(printf '\\346\\227\\245\\033[2J')\"";
    sh("echo one > " + name).succeeded();
    Side receiver = new Side(script("LC_ALL=C exec \"$0\" receive --listen 127.0.0.1:0 in"));
    String send =
        "LC_ALL=C HOTVERBS_TOKEN="
            + receiver.expect("token: (\\p{XDigit}{32})")
            + " \"$0\" send "
            + receiver.expect("listening on (\\S+)\n")
            + " "
            + name;
    assertTrue(
        sh(send + " && cmp " + name + " in/" + name)
            .succeeded()
            .out()
            .startsWith("sent 1 file, 4 B in "));

    assertEquals(2, sh(send + " ''").status());
    Program refused = sh("echo two > " + name + "; " + send);
    String why = "cannot receive \u65e5\\u001b[2J: the receiver has another file";
    assertTrue(
        refused.status() == 1 && refused.err().contains(why.replace("\\u001b", "?")),
        refused::toString);
    receiver.expect("(a transfer failed: " + Pattern.quote(why) + ")");
  }

  private void sendThroughTrouble(Callable<Double> share) throws Exception {
    Side receiver = receiver();
    Side sender = sender(receiver);
    awaitShare(share, 0.02, sender, receiver);
    sender.swap();
    receiver.swap();
    sender.expect("(paused)");
    receiver.expect("(paused)");
    awaitShare(share, share.call() + 0.05, sender, receiver);
    sender.kill();
    assertEquals(1, receiver.finish().status());

    receiver = receiver();
    sender = sender(receiver);
    awaitShare(share, share.call() + 0.1, sender, receiver);
    receiver.kill();
    assertEquals(1, sender.finish().status());
    assertEquals("", sh("diff -r data in/data | grep -v '^Only in data'").out());

    receiver = receiver();
    sender = sender(receiver);
    String out = sender.finish().succeeded().out();
    receiver.finish().succeeded();
    sh("diff -r data in/data && test \"$(ls -A in)\" = data").succeeded();
    JsonObject summary = JsonParser.parseString(out).getAsJsonObject();
    assertTrue(summary.get("transferredBytes").getAsLong() < summary.get("bytes").getAsLong(), out);
    List<Long> peaks = sides.stream().map(side -> side.peakKib).toList();
    System.out.println(
        "last run: " + summary + "; peak KiB resident, receiver and sender by turns: " + peaks);
    assertTrue(
        peaks.stream().allMatch(peak -> peak > 0 && peak < MEMORY_LIMIT_KIB), peaks::toString);
  }

  private Side receiver() throws Exception {
    return swappable("rdma:receive --once --token t --listen 127.0.0.1:0 in");
  }

  private Side sender(Side receiver) throws Exception {
    return swappable(
        "rdma:send --json --token t " + receiver.expect("listening on (\\S+)\n") + " data");
  }

  /** Starts a command beside a job that swaps the driver when a FIFO is written to. */
  private Side swappable(String command) throws Exception {
    String fifo = "swap" + sides.size();
    sh("mkfifo " + fifo).succeeded();
    return new Side(
        script(
            "exec \"$0\" -c 'try { cat "
                + fifo
                + "; rdma:swap soft0 soft } catch { echo $exception } & "
                + command
                + "'"));
  }

  private void awaitShare(Callable<Double> share, double wanted, Side sender, Side receiver) {
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(10))
        .failFast(
            () ->
                assertTrue(
                    sender.isAlive() && receiver.isAlive(), sender.output() + receiver.output()))
        .until(() -> share.call() >= wanted);
  }

  private long partialBytes() throws IOException {
    return entries(folder.resolve("in/.hotverbs-partial")).stream()
        .mapToLong(part -> part.toFile().length())
        .sum();
  }

  private static List<Path> entries(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.toList();
    } catch (NoSuchFileException notYet) {
      return List.of();
    }
  }

  private Program.Running script(String text) throws IOException {
    return Program.start(
        folder,
        List.of("sh", "-c", text, Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString()));
  }

  private Program sh(String text) throws Exception {
    return script(text).finish();
  }

  /** A process whose peak memory is noted whenever it is looked at. */
  private final class Side {
    private final Program.Running running;
    private final Path fifo = folder.resolve("swap" + sides.size());
    private volatile long peakKib;

    Side(Program.Running running) {
      this.running = running;
      sides.add(this);
    }

    boolean isAlive() {
      try {
        Matcher peak =
            Pattern.compile("VmHWM:\\s*(\\d+)")
                .matcher(Files.readString(Path.of("/proc/" + running.process().pid() + "/status")));
        if (peak.find()) {
          peakKib = Long.parseLong(peak.group(1));
        }
      } catch (IOException ended) {
        // The last figure stands.
      }
      return running.process().isAlive();
    }

    String output() throws IOException {
      return Files.readString(running.out()) + Files.readString(running.err());
    }

    String expect(String regex) throws IOException {
      Pattern wanted = Pattern.compile(regex);
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(10))
          .until(() -> !isAlive() || wanted.matcher(output()).find());
      Matcher found = wanted.matcher(output());
      assertTrue(found.find(), output());
      return found.group(1);
    }

    void swap() throws Exception {
      sh("timeout 60 tee " + fifo + " </dev/null").succeeded();
    }

    void kill() throws Exception {
      assertTrue(isAlive(), output());
      running.process().destroyForcibly();
      assertEquals(KILLED, running.finish().status());
    }

    Program finish() throws Exception {
      await()
          .atMost(Duration.ofMinutes(10))
          .pollInterval(Duration.ofMillis(20))
          .until(
              () -> {
                sides.forEach(Side::isAlive);
                return !isAlive();
              });
      return running.finish();
    }
  }
}
