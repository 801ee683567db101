package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/** Another JVM, which connects, echoes, and exits with 0 if its channel ends cleanly. */
final class EchoProcess implements AutoCloseable {
  private final Process process;

  EchoProcess(Listener listener) throws IOException {
    this(listener, 1);
  }

  /** Only the last of its channels echoes. */
  EchoProcess(Listener listener, int channels) throws IOException {
    process =
        new ProcessBuilder(
                ProcessHandle.current().info().command().orElseThrow(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                EchoProcess.class.getName(),
                Integer.toString(listener.address().getPort()),
                Integer.toString(channels))
            .start();
  }

  public static void main(String[] args) throws InterruptedException {
    Endpoint endpoint =
        Endpoint.open(Hosts.host(), ChannelOptions.builder().timeout(Hosts.SOON).build());
    Channel channel = null;
    for (int i = 0; i < Integer.parseInt(args[1]); i++) {
      channel = endpoint.connect("127.0.0.1", Integer.parseInt(args[0]));
    }
    for (ByteBuffer message; (message = channel.receive(Hosts.SOON)) != null; ) {
      channel.send(message, Hosts.SOON);
    }
  }

  /** Returns once every thread has stopped, which is some time after the signal is sent. */
  void freeze() throws IOException, InterruptedException {
    signal("STOP");
    await().pollInterval(Duration.ofMillis(1)).ignoreExceptions().until(this::isFrozen);
  }

  void thaw() throws IOException, InterruptedException {
    signal("CONT");
  }

  private boolean isFrozen() throws IOException {
    try (Stream<Path> threads = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
      for (Path thread : threads.toList()) {
        if (!Files.readString(thread.resolve("status")).contains("State:\tT")) {
          return false;
        }
      }
    }
    return true;
  }

  private void signal(String name) throws IOException, InterruptedException {
    assertEquals(
        0, new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor());
  }

  void assertEndsCleanly() throws IOException, InterruptedException {
    String errors = new String(process.getErrorStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, process.waitFor(), errors);
  }

  @Override
  public void close() throws InterruptedException {
    process.destroyForcibly().waitFor();
  }
}
