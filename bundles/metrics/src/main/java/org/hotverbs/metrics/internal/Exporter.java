package org.hotverbs.metrics.internal;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.prometheus.metrics.exporter.httpserver.MetricsHandler;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Stall;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.metrics.Metrics;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.Threads;

/** The HTTP server. */
public final class Exporter implements Metrics {
  /** A client that stalls holds a thread until it is dropped. */
  private static final int MAX_CLIENTS = 64;

  private static final int MAX_SECONDS = 30;

  private final DeviceManager manager;
  private final HttpServer server;
  private final ExecutorService threads =
      new ThreadPoolExecutor(
          0,
          MAX_CLIENTS,
          MAX_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> Threads.daemon("metrics", task));

  public Exporter(DeviceManager manager, InetSocketAddress address) {
    this.manager = manager;
    // The JDK's server takes these limits from nowhere else.
    for (String limit : List.of("sun.net.httpserver.maxReqTime", "sun.net.httpserver.maxRspTime")) {
      System.getProperties().putIfAbsent(limit, Integer.toString(MAX_SECONDS));
    }
    try {
      server = HttpServer.create(Addresses.resolve(address), 0);
    } catch (IOException e) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "cannot serve metrics on "
              + address.getHostString()
              + ":"
              + address.getPort()
              + "; give an address of this host and a free port: "
              + e.getMessage(),
          e);
    }
    PrometheusRegistry registry = new PrometheusRegistry();
    registry.register((MultiCollector) () -> Page.collect(manager));
    server.createContext("/metrics", new MetricsHandler(registry));
    server.createContext("/health", this::health);
    server.createContext("/", exchange -> reply(exchange, 404, "try /metrics or /health"));
    server.setExecutor(this::answer);
    Dispatcher.start(server);
  }

  /** The server hangs up on a client whose exchange is rejected. */
  private void answer(Runnable exchange) {
    try {
      threads.execute(exchange);
    } catch (OutOfMemoryError noThread) {
      throw new RejectedExecutionException(noThread);
    }
  }

  @Override
  public InetSocketAddress address() {
    return server.getAddress();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  /**
   * A software device counts only on a host that has no other, where nothing better was to be had.
   */
  private void health(HttpExchange exchange) throws IOException {
    List<DeviceStatus> all = manager.statuses();
    List<DeviceStatus> real =
        all.stream()
            .filter(device -> device.info().subsystem() != DeviceInfo.Subsystem.SOFTWARE)
            .toList();
    boolean healthy =
        (real.isEmpty() ? all : real)
            .stream()
                .anyMatch(
                    device ->
                        device.driver() != null
                            && device.info().ports().stream().anyMatch(PortInfo::isActive));
    if (!healthy) {
      reply(
          exchange,
          503,
          "no device has both a driver and an active port; run 'hotverbs attach doctor'");
    } else if (losesPacketsOnEveryChannel()) {
      reply(exchange, 503, "no channel's packets get through; run 'hotverbs attach channels'");
    } else {
      reply(exchange, 200, "ok");
    }
  }

  /** One peer's trouble must not take a server that serves others out of rotation. */
  private static boolean losesPacketsOnEveryChannel() {
    List<ChannelStatus> live =
        Domain.channels().stream()
            .filter(it -> it.state() != Channel.State.FAILED && it.device() != null)
            .toList();
    return !live.isEmpty() && live.stream().allMatch(it -> it.stall() == Stall.PACKETS_LOST);
  }

  private static void reply(HttpExchange exchange, int status, String line) throws IOException {
    try (exchange) {
      byte[] body = (line + "\n").getBytes(StandardCharsets.UTF_8);
      boolean head = exchange.getRequestMethod().equals("HEAD");
      exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
      exchange.sendResponseHeaders(status, head ? -1 : body.length);
      if (!head) {
        exchange.getResponseBody().write(body);
      }
    }
  }
}
