package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Memory;
import org.hotverbs.channel.Window;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.kernel.Program;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.Receiver;
import org.hotverbs.transfer.Sender;
import org.hotverbs.transfer.TransferOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What dumpcap sees of a channel and of a transfer, on TCP and between rxe1 and rxe0. */
class CapturesInGuest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final InetSocketAddress ANY_PORT = new InetSocketAddress("10.77.0.1", 0);
  private static final String END = "the capture ends here";

  private final DeviceManager manager = Managers.with(new RxeDriver());
  @TempDir Path folder;

  @AfterEach
  void stop() {
    manager.close();
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void plaintextShowsOnlyWithEncryptionOff(boolean onRxe, boolean encryption) throws Exception {
    Path file = folder.resolve("capture");
    try (Program dumpcap =
        Program.start(
            "dumpcap",
            "-q",
            "-i",
            "any",
            "-B",
            "16",
            "-w",
            file.toString(),
            "-f",
            onRxe && !encryption ? "udp" : "ip")) {
      await().atMost(PATIENCE).until(() -> dumpcap.output().contains("File:"));
      useChannel(onRxe, encryption);
      transfer(onRxe, encryption);
      try (DatagramSocket socket = new DatagramSocket()) {
        socket.send(
            new DatagramPacket(
                END.getBytes(StandardCharsets.US_ASCII),
                END.length(),
                InetAddress.getLoopbackAddress(),
                9));
      }
      await()
          .atMost(PATIENCE)
          .until(() -> Files.readString(file, StandardCharsets.ISO_8859_1).contains(END));
    }
    String capture = Files.readString(file, StandardCharsets.ISO_8859_1);
    assertTrue(capture.length() > 70_000, "the capture has missed the traffic");
    for (String known :
        List.of(
            "small message", "large message", "window's bytes", "payroll.csv", "file's content")) {
      assertEquals(!encryption, capture.contains(known), known);
    }
  }

  private static ByteBuffer text(String words, int times) {
    return StandardCharsets.US_ASCII.encode(words.repeat(times));
  }

  private static FabricOptions fabric(boolean onRxe) {
    return FabricOptions.builder()
        .upgrade(onRxe ? FabricOptions.Upgrade.ALWAYS : FabricOptions.Upgrade.NEVER)
        .build();
  }

  private Endpoint endpoint(boolean onRxe, String device, boolean encryption) {
    ChannelOptions.Builder options =
        ChannelOptions.builder()
            .timeout(PATIENCE)
            .secret("ours")
            .encryption(encryption)
            .fabric(fabric(onRxe));
    return Endpoint.open(manager, (onRxe ? options.devices(device) : options).build());
  }

  private void useChannel(boolean onRxe, boolean encryption) throws Exception {
    try (Endpoint servers = endpoint(onRxe, "rxe0", encryption);
        Endpoint clients = endpoint(onRxe, "rxe1", encryption)) {
      var listener = servers.listen(ANY_PORT);
      Channel client = clients.connect(listener.address());
      Channel server = listener.accept(PATIENCE);
      Window window =
          client.offer(ByteBuffer.allocateDirect(28_000).put(text("window's bytes", 2000)).flip());
      client.send(text("small message", 1), PATIENCE);
      client.send(text("large message", 2000), PATIENCE);
      assertEquals(text("small message", 1), server.receive(PATIENCE));
      assertEquals(text("large message", 2000), server.receive(PATIENCE));
      Memory into = servers.domain().allocate(28_000);
      server.read(window.key(), 0, into, 0, 28_000).get();
      assertEquals(text("window's bytes", 2000), into.buffer());
      assertEquals(onRxe ? "roce" : "tcp", client.status().wire());
    }
  }

  private void transfer(boolean onRxe, boolean encryption) throws Exception {
    Function<String, TransferOptions> options =
        device -> {
          TransferOptions.Builder both =
              TransferOptions.withToken("ours")
                  .timeout(PATIENCE)
                  .encryption(encryption)
                  .fabric(fabric(onRxe));
          return (onRxe ? both.device(device) : both).build();
        };
    Path file = Files.writeString(folder.resolve("payroll.csv"), "file's content".repeat(2000));
    try (Receiver receiver =
        Receiver.listen(manager, ANY_PORT, folder.resolve("inbox"), options.apply("rxe0"))) {
      FutureTask<Progress> receiving = new FutureTask<>(receiver::receive);
      new Thread(receiving).start();
      Sender.send(manager, receiver.address(), List.of(file), options.apply("rxe1"));
      receiving.get();
    }
    assertEquals(-1, Files.mismatch(file, folder.resolve("inbox/payroll.csv")));
  }
}
