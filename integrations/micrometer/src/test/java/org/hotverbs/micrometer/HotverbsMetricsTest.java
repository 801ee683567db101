package org.hotverbs.micrometer;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HotverbsMetricsTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final MeterRegistry registry = new SimpleMeterRegistry();

  @ParameterizedTest
  @CsvSource({"NEVER,tcp", "ALWAYS,shm"})
  void countsConnectionsAndBytesByWireAndKeepsTheBytesAfterTheClose(
      FabricOptions.Upgrade upgrade, String wire) throws Exception {
    new HotverbsMetrics().bindTo(registry);
    ChannelOptions options =
        ChannelOptions.builder().fabric(FabricOptions.builder().upgrade(upgrade).build()).build();
    try (Rdma rdma = Rdma.open();
        Endpoint endpoint = Endpoint.open(rdma, options)) {
      Listener listener = endpoint.listen(0);
      endpoint.connect(listener.address()).send(ByteBuffer.allocate(1000), PATIENCE);
      listener.accept(PATIENCE).receive(PATIENCE);
      await().until(() -> open(wire) == 2);
    }
    await().until(() -> open(wire) == 0);
    for (String name : List.of("hotverbs.channel.sent.bytes", "hotverbs.channel.received.bytes")) {
      assertEquals(1000, registry.get(name).tag("wire", wire).functionCounter().count());
    }
  }

  private double open(String wire) {
    return registry.get("hotverbs.channels.by.wire").tag("wire", wire).gauge().value();
  }
}
