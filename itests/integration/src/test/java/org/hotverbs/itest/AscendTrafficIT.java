package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.driver.hns.HnsRoceDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.Receiver;
import org.hotverbs.transfer.Sender;
import org.hotverbs.transfer.TransferOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A channel and a transfer on a host whose only device is an Ascend. The AArch64 tier runs it too,
 * so it uses only JUnit and the distribution's jars.
 */
class AscendTrafficIT {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @TempDir Path folder;
  private DeviceManager manager;

  @BeforeEach
  void start() throws Exception {
    AscendStandIn.plugInto(folder.resolve("sys"));
    manager =
        DeviceManager.open(
            Settings.of(
                Map.of(
                    Settings.SYSFS,
                    folder.resolve("sys").toString(),
                    Settings.SOFTWARE_DEVICES,
                    "")),
            List.of(new HnsRoceDriver(AscendStandIn.get().settings(), List.of())));
  }

  @AfterEach
  void stop() {
    if (manager != null) {
      manager.close();
    }
  }

  @Test
  void aChannelCarriesSmallAndLargeMessagesThroughSwaps() throws Exception {
    try (Endpoint endpoint =
        Endpoint.open(
            manager,
            ChannelOptions.builder().timeout(PATIENCE).devices(AscendStandIn.DEVICE).build())) {
      Listener listener = endpoint.listen(0);
      Channel client = endpoint.connect(listener.address());
      Channel server = listener.accept(PATIENCE);

      for (int length : new int[] {0, 100, 8192, 8193, 3 << 20}) {
        client.send(ByteBuffer.wrap(bytes(length)), PATIENCE);
        manager.swap(AscendStandIn.DEVICE, "hns-roce");
        assertEquals(ByteBuffer.wrap(bytes(length)), server.receive(PATIENCE));
      }

      assertEquals(AscendStandIn.DEVICE, client.device());
      assertEquals(0, client.failovers());
    }
  }

  @Test
  void aFileIsTransferred() throws Exception {
    byte[] content = bytes((9 << 20) + 1);
    Path file = Files.write(folder.resolve("model.bin"), content);
    Path inbox = Files.createDirectory(folder.resolve("inbox"));
    TransferOptions options = TransferOptions.withToken("a token").timeout(PATIENCE).build();
    InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    try (Receiver receiver = Receiver.listen(manager, any, inbox, options)) {
      FutureTask<Progress> receiving = new FutureTask<>(receiver::receive);
      new Thread(receiving).start();
      Sender.send(manager, receiver.address(), List.of(file), options);
      receiving.get();
    }

    assertArrayEquals(content, Files.readAllBytes(inbox.resolve("model.bin")));
  }

  private static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }
}
