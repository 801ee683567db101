package org.hotverbs.tools.soak;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.rdma.DeviceLoan;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;

/**
 * Shows a channel that starts on TCP, moves to a device, loses that and gets it back, with every
 * message checked. The device is a borrowed one, so nothing else notices.
 */
public final class DeviceLoss {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final int LARGE_BYTES = 20_000;

  private final Channel client;
  private final Channel server;
  private final Consumer<String> lines;
  private long messages;

  private DeviceLoss(Channel client, Channel server, Consumer<String> lines) {
    this.client = client;
    this.server = server;
    this.lines = lines;
  }

  /** Tells each step in a line. It throws if a message is lost or changed. */
  public static void show(Rdma rdma, Consumer<String> lines) throws InterruptedException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    Rdma seen = without(rdma, rdma.devices().stream().map(RdmaDevice::name).toList());
    DeviceLoan loan;
    try {
      loan = rdma.borrowDevice(loopback, false);
    } catch (RdmaException e) {
      lines.accept("left out: " + e.getMessage());
      return;
    }
    FabricOptions defaults =
        FabricOptions.builder()
            .upgrade(FabricOptions.Upgrade.AUTO)
            .fallback(true)
            .returnDelay(Duration.ofMillis(100))
            .build();
    try (Endpoint endpoint =
        Endpoint.open(seen, ChannelOptions.builder().timeout(PATIENCE).fabric(defaults).build())) {
      Listener listener = endpoint.listen(0);
      DeviceLoss demo =
          new DeviceLoss(endpoint.connect(listener.address()), listener.accept(PATIENCE), lines);
      demo.runUntil("it starts", status -> true);
      if (demo.runUntil(
          "it is busy",
          status -> status.tcpCause() == null || status.tcpCause() == TcpCause.FAULT)) {
        loan.close();
        demo.runUntil("its device is pulled out", status -> status.failovers() > 0);
        loan = rdma.borrowDevice(loopback, false);
        demo.runUntil("the device is back", status -> status.tcpCause() == null);
      }
      lines.accept(demo.messages + " messages came back, each once, in order and unchanged");
    } finally {
      loan.close();
    }
  }

  /** Returns whether the channel is off TCP by then. */
  private boolean runUntil(String event, Predicate<ChannelStatus> done)
      throws InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    ChannelStatus status;
    do {
      echo();
      status = client.status();
      if (System.nanoTime() - deadline > 0) {
        throw new RdmaException(
            RdmaException.Kind.TIMEOUT,
            event + ", and the channel does not follow: " + status.reason());
      }
    } while (!done.test(status));
    lines.accept(
        String.format(
            Locale.ROOT,
            "%-26s on %s%s",
            event + ":",
            status.wire(),
            status.tcpCause() == TcpCause.FAULT && status.failovers() == 0
                ? ", since " + status.reason()
                : ""));
    return status.tcpCause() == null;
  }

  private void echo() throws InterruptedException {
    byte[] bytes = new byte[messages % 8 == 7 ? LARGE_BYTES : 64];
    new SplittableRandom(messages++).nextBytes(bytes);
    client.send(ByteBuffer.wrap(bytes), PATIENCE);
    server.send(Objects.requireNonNull(server.receive(PATIENCE)), PATIENCE);
    if (!ByteBuffer.wrap(bytes).equals(client.receive(PATIENCE))) {
      throw new RdmaException(
          RdmaException.Kind.FAILED, "message " + messages + " did not come back as it was sent");
    }
  }

  /** Hides the host's other devices, or the channel would move to one of those. */
  private static Rdma without(Rdma rdma, List<String> hidden) {
    return (Rdma)
        Proxy.newProxyInstance(
            Rdma.class.getClassLoader(),
            new Class<?>[] {Rdma.class},
            (proxy, method, arguments) -> {
              try {
                return switch (method.getName()) {
                  case "devices" ->
                      rdma.devices().stream().filter(it -> !hidden.contains(it.name())).toList();
                  case "unusableDevices" -> Map.of();
                  default -> method.invoke(rdma, arguments);
                };
              } catch (InvocationTargetException e) {
                throw Objects.requireNonNullElse(e.getCause(), e);
              }
            });
  }
}
