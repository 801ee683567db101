package org.hotverbs.channel;

import static org.hotverbs.rdma.RdmaException.Kind.EXHAUSTED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.Test;

class SmallHeapTest {
  @Test
  void aMessageThatTheHeapCannotHoldFailsItsFutureAndStaysQueued() throws Exception {
    Process small =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-Xmx40m",
                "-XX:MaxDirectMemorySize=400m",
                "-cp",
                System.getProperty("java.class.path"),
                SmallHeapTest.class.getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(small.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, small.waitFor(), output);
  }

  public static void main(String[] args) throws Exception {
    try (DeviceManager host = Hosts.host();
        Endpoint endpoint = Endpoint.open(host, Hosts.options().build())) {
      Listener listener = endpoint.listen(0);
      Channel client = endpoint.connect("127.0.0.1", listener.address().getPort());
      Channel server = listener.accept(Hosts.SOON);
      ByteBuffer large = ByteBuffer.allocateDirect(48 << 20);
      CompletableFuture<ByteBuffer> received = server.receiveAsync(Hosts.SOON);
      client.send(large, Hosts.SOON);
      Hosts.assertFails(EXHAUSTED, "-Xmx", () -> received.get(1, TimeUnit.MINUTES));
      assertEquals(48 << 20, server.receive(large.clear(), Hosts.SOON));
    }
  }
}
