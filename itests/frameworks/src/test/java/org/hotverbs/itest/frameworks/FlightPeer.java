package org.hotverbs.itest.frameworks;

import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Scanner;
import java.util.function.Consumer;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.hotverbs.grpc.HotverbsGrpc;

/**
 * One process of the benchmarks' Flight row, over Hotverbs if its argument is {@code HOTVERBS}. It
 * reads commands by line, answers each with {@code NUMBER done}, and ends with its input.
 */
@SuppressWarnings("SystemOut")
public final class FlightPeer {
  private static final String HOST = "127.0.0.1";
  private static final int BATCH_MEBIBYTES = 8;
  private static final int ROWS = (BATCH_MEBIBYTES << 20) / Long.BYTES;
  private static final Duration WARM_UP = Duration.ofSeconds(25);
  private static final Duration MEASURED = Duration.ofSeconds(3);

  private final BufferAllocator allocator = new RootAllocator();
  private final boolean hotverbs;

  private FlightPeer(boolean hotverbs) {
    this.hotverbs = hotverbs;
  }

  public static void main(String[] arguments) {
    FlightPeer peer = new FlightPeer(arguments[0].equals("HOTVERBS"));
    try (Scanner in = new Scanner(System.in, StandardCharsets.UTF_8)) {
      while (in.hasNext()) {
        System.out.println(
            (in.next().equals("serve") ? peer.serve() : peer.fetch(in.nextInt())) + " done");
      }
    } catch (IOException | RuntimeException e) {
      e.printStackTrace(System.out);
    }
    Runtime.getRuntime().halt(0);
  }

  private int serve() throws IOException {
    FlightServer.Builder server =
        FlightServer.builder(allocator, Location.forGrpcInsecure(HOST, 0), new Batches());
    if (hotverbs) {
      Consumer<NettyServerBuilder> overHotverbs = HotverbsGrpc::configure;
      server.transportHint("grpc.builderConsumer", overHotverbs);
    }
    return server.build().start().getPort();
  }

  /** Returns the megabytes a second of one stream. */
  private double fetch(int port) {
    NettyChannelBuilder channel =
        NettyChannelBuilder.forAddress(HOST, port)
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .usePlaintext();
    FlightClient client =
        FlightGrpcUtils.createFlightClient(
            allocator, (hotverbs ? HotverbsGrpc.configure(channel) : channel).build());
    FlightStream stream = client.getStream(new Ticket(new byte[0]));
    read(stream, WARM_UP);
    return read(stream, MEASURED);
  }

  private static double read(FlightStream stream, Duration time) {
    long start = System.nanoTime();
    int batches = 0;
    for (; System.nanoTime() - start < time.toNanos(); batches++) {
      if (!stream.next()
          || ((BigIntVector) stream.getRoot().getVector(0)).get(ROWS - 1) != ROWS - 1) {
        throw new IllegalStateException("a batch is missing or wrong");
      }
    }
    return batches * BATCH_MEBIBYTES * 1e9 / (System.nanoTime() - start);
  }

  /** Sends one batch again and again, as quickly as the client takes it. */
  private final class Batches extends NoOpFlightProducer {
    @Override
    public void getStream(CallContext context, Ticket ticket, ServerStreamListener listener) {
      BigIntVector column = new BigIntVector("n", allocator);
      for (int row = 0; row < ROWS; row++) {
        column.setSafe(row, row);
      }
      column.setValueCount(ROWS);
      listener.setUseZeroCopy(true);
      listener.setOnReadyHandler(
          () -> {
            while (listener.isReady()) {
              listener.putNext();
            }
          });
      listener.start(VectorSchemaRoot.of(column));
    }
  }
}
