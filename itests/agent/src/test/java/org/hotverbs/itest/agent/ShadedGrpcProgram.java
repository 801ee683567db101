package org.hotverbs.itest.agent;

import io.grpc.ManagedChannel;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;

/** gRPC's health service, on the Netty that gRPC hides in its own jar. */
final class ShadedGrpcProgram implements Program {
  @Override
  public void serve(int port) throws IOException {
    HealthStatusManager health = new HealthStatusManager();
    health.setStatus("odd", ServingStatus.NOT_SERVING);
    NettyServerBuilder.forAddress(new InetSocketAddress(HOST, port))
        .addService(health.getHealthService())
        .build()
        .start();
  }

  @Override
  public Callable<?> connect(int port) {
    ManagedChannel channel = NettyChannelBuilder.forAddress(HOST, port).usePlaintext().build();
    var health = HealthGrpc.newBlockingStub(channel);
    AtomicLong next = new AtomicLong();
    return () -> {
      boolean odd = next.incrementAndGet() % 2 == 1;
      return Program.expect(
          odd ? ServingStatus.NOT_SERVING : ServingStatus.SERVING,
          health
              .check(HealthCheckRequest.newBuilder().setService(odd ? "odd" : "").build())
              .getStatus());
    };
  }
}
