package org.hotverbs.itest.frameworks;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.impl.transports.NioTransport;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.flight.Action;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightProducer;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Result;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.hotverbs.channel.Domain;
import org.hotverbs.grpc.HotverbsGrpc;
import org.hotverbs.netty.HotverbsServerSocketChannel;
import org.hotverbs.netty.HotverbsSocketChannel;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.support.StaticApplicationContext;
import org.springframework.grpc.client.ClientInterceptorsConfigurer;
import org.springframework.grpc.client.GrpcChannelBuilderCustomizer;
import org.springframework.grpc.client.NettyGrpcChannelFactory;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/** The lines of docs/netty.md for each framework, with connections that move at once. */
class FrameworksTest {
  private static final String HOST = "127.0.0.1";
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  @BeforeAll
  static void moveAtOnce() {
    System.setProperty("hotverbs.upgrade", "always");
  }

  private static void assertBothEndsMoved(int port) {
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                Domain.channels().stream()
                        .filter(
                            it ->
                                "shm".equals(it.wire())
                                    && (it.peer().endsWith(":" + port)
                                        || it.local().endsWith(":" + port)))
                        .count()
                    == 2);
  }

  @Test
  void reactorNetty() {
    LoopResources threads = LoopResources.create("hotverbs");
    LoopResources loops =
        new LoopResources() {
          @Override
          public EventLoopGroup onServer(boolean useNative) {
            return threads.onServer(false);
          }

          @Override
          public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
            return type == SocketChannel.class
                ? type.cast(new HotverbsSocketChannel())
                : type == ServerSocketChannel.class
                    ? type.cast(new HotverbsServerSocketChannel())
                    : threads.onChannel(type, group);
          }
        };
    DisposableServer server =
        HttpServer.create()
            .runOn(loops)
            .host(HOST)
            .handle((in, out) -> out.sendString(Mono.just("hello")))
            .bindNow();
    try {
      assertEquals(
          "hello",
          HttpClient.create()
              .runOn(loops)
              .get()
              .uri("http://" + HOST + ":" + server.port())
              .responseContent()
              .aggregate()
              .asString()
              .block(PATIENCE));
      assertBothEndsMoved(server.port());
    } finally {
      server.disposeNow();
      threads.dispose();
    }
  }

  private static final class OverHotverbs extends NioTransport
      implements io.vertx.core.transport.Transport {
    @Override
    public ChannelFactory<? extends Channel> channelFactory(boolean unix) {
      return unix ? super.channelFactory(true) : HotverbsSocketChannel::new;
    }

    @Override
    public ChannelFactory<? extends ServerChannel> serverChannelFactory(boolean unix) {
      return unix ? super.serverChannelFactory(true) : HotverbsServerSocketChannel::new;
    }

    @Override
    public String name() {
      return "hotverbs";
    }

    @Override
    public boolean available() {
      return true;
    }

    @Override
    public Throwable unavailabilityCause() {
      return null;
    }

    @Override
    public NioTransport implementation() {
      return this;
    }
  }

  @Test
  void vertx() {
    Vertx vertx = Vertx.builder().withTransport(new OverHotverbs()).build();
    try {
      int port =
          vertx
              .createHttpServer()
              .requestHandler(request -> request.response().end("hello"))
              .listen(0, HOST)
              .await()
              .actualPort();
      var client = vertx.createHttpClient();
      assertEquals(
          "hello",
          client
              .request(HttpMethod.GET, port, HOST, "/")
              .compose(request -> request.send().compose(HttpClientResponse::body))
              .await()
              .toString());
      assertBothEndsMoved(port);
      client.close().await();
    } finally {
      vertx.close().await();
    }
  }

  @Test
  void arrowFlight() throws Exception {
    FlightProducer producer =
        new NoOpFlightProducer() {
          @Override
          public void doAction(CallContext context, Action action, StreamListener<Result> results) {
            results.onNext(new Result(action.getBody()));
            results.onCompleted();
          }
        };
    Consumer<NettyServerBuilder> overHotverbs = HotverbsGrpc::configure;
    try (BufferAllocator allocator = new RootAllocator();
        FlightServer server =
            FlightServer.builder(allocator, Location.forGrpcInsecure(HOST, 0), producer)
                .transportHint("grpc.builderConsumer", overHotverbs)
                .build()
                .start();
        FlightClient client =
            FlightGrpcUtils.createFlightClient(
                allocator,
                HotverbsGrpc.configure(NettyChannelBuilder.forAddress(HOST, server.getPort()))
                    .usePlaintext()
                    .build())) {
      assertArrayEquals(
          new byte[] {7}, client.doAction(new Action("echo", new byte[] {7})).next().getBody());
      assertBothEndsMoved(server.getPort());
    }
  }

  @Test
  void springGrpcsClient() throws Exception {
    GrpcChannelBuilderCustomizer<NettyChannelBuilder> overHotverbs =
        (target, builder) -> HotverbsGrpc.configure(builder);
    Server server =
        HotverbsGrpc.configure(NettyServerBuilder.forAddress(new InetSocketAddress(HOST, 0)))
            .build()
            .start();
    try (StaticApplicationContext beans = new StaticApplicationContext()) {
      beans.refresh();
      ManagedChannel client =
          new NettyGrpcChannelFactory(
                  List.of(overHotverbs), new ClientInterceptorsConfigurer(beans))
              .createChannel(HOST + ":" + server.getPort());
      await().atMost(PATIENCE).until(() -> client.getState(true) == ConnectivityState.READY);
      assertBothEndsMoved(server.getPort());
      client.shutdownNow();
    } finally {
      server.shutdownNow();
    }
  }
}
