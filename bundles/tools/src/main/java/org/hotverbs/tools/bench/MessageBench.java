package org.hotverbs.tools.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicReference;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.GidAddress;
import org.jspecify.annotations.Nullable;

/** Measures messages on a channel, or on a TCP socket as its baseline. */
public final class MessageBench implements Benchmark {
  private final Rdma rdma;
  private final RdmaDevice device;
  private final MessagePlan plan;

  public MessageBench(Rdma rdma, RdmaDevice device, MessagePlan plan) {
    this.rdma = rdma;
    this.device = device;
    this.plan = plan;
  }

  @Override
  public Optional<GidAddress> gid() {
    DeviceInfo info = device.info();
    if (info.isEfa()
        || info.subsystem() == DeviceInfo.Subsystem.UBCORE
        || info.subsystem() == DeviceInfo.Subsystem.PCI) {
      return Optional.empty(); // Their addresses are not the host's.
    }
    return info.ports().stream()
        .flatMap(port -> port.defaultGid().stream())
        .map(gid -> gid.address())
        .findFirst();
  }

  /** Serves on a second thread, since a blocking end cannot share one. */
  @Override
  public Result runBothEnds(Schedule schedule) throws IOException, InterruptedException {
    AtomicReference<@Nullable Exception> serverFailure = new AtomicReference<>();
    try (ServerSocketChannel listener =
            ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        SocketChannel toServer = SocketChannel.open(listener.getLocalAddress());
        SocketChannel toClient = listener.accept()) {
      Thread server =
          new Thread(() -> serveAndHangUp(toClient, serverFailure), "hotverbs-bench-server");
      server.start();
      try {
        return runClient(toServer.socket(), schedule);
      } catch (IOException e) {
        // This server has no output of its own to which the client's error could refer.
        Exception cause = serverFailure.get();
        throw cause == null
            ? e
            : new IOException("the server failed: " + cause.getMessage(), cause);
      } finally {
        server.interrupt();
        server.join();
      }
    }
  }

  private void serveAndHangUp(SocketChannel client, AtomicReference<@Nullable Exception> failure) {
    try (client) {
      try {
        runServer(client.socket());
      } catch (IOException | InterruptedException | RuntimeException e) {
        failure.set(e);
      }
    } catch (IOException e) {
      failure.compareAndSet(null, e);
    }
  }

  @Override
  public Result runClient(Socket server, Schedule schedule)
      throws IOException, InterruptedException {
    AddressExchange exchange = new AddressExchange(server);
    try (Transport transport = transport()) {
      int port = exchange.exchangePorts(plan.agreement(), 0);
      MessageTraffic traffic =
          new MessageTraffic(
              plan, transport.connect(new InetSocketAddress(server.getInetAddress(), port)));
      Result result =
          schedule.run(
              messages -> {
                exchange.announceRound(messages);
                return traffic.drive(messages);
              },
              traffic.times,
              traffic.legs());
      exchange.report(result);
      return result;
    } catch (ClosedByInterruptException e) {
      throw interrupted(e);
    }
  }

  @Override
  public Result runServer(Socket client) throws IOException, InterruptedException {
    AddressExchange exchange = new AddressExchange(client);
    try (Transport transport = transport()) {
      exchange.exchangePorts(plan.agreement(), transport.listen(client.getLocalAddress()));
      MessageTraffic traffic = new MessageTraffic(plan, transport.accept());
      for (OptionalInt round = exchange.awaitRound();
          round.isPresent();
          round = exchange.awaitRound()) {
        traffic.serve(round.getAsInt());
      }
      return exchange.readReport();
    } catch (ClosedByInterruptException e) {
      throw interrupted(e);
    }
  }

  private Transport transport() throws IOException {
    return plan.socket()
        ? new SocketTransport(plan)
        : new ChannelTransport(rdma, device.name(), plan);
  }

  /** A socket reports an interrupt as an I/O error with no message. */
  private static InterruptedException interrupted(ClosedByInterruptException cause) {
    InterruptedException interrupt = new InterruptedException();
    interrupt.initCause(cause);
    return interrupt;
  }
}
