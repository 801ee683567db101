package org.hotverbs.itest.agent;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Arrow Flight, with a batch of 1 MiB for each ticket. */
final class FlightProgram implements Program {
  private static final int ROWS = 128 << 10;

  private final BufferAllocator allocator = new RootAllocator();

  private final class Counting extends NoOpFlightProducer {
    @Override
    public void getStream(CallContext context, Ticket ticket, ServerStreamListener listener) {
      long first = ByteBuffer.wrap(ticket.getBytes()).getLong();
      try (BigIntVector column = new BigIntVector("n", allocator)) {
        for (int row = 0; row < ROWS; row++) {
          column.setSafe(row, first + row);
        }
        column.setValueCount(ROWS);
        listener.start(VectorSchemaRoot.of(column));
        listener.putNext();
        listener.completed();
      }
    }
  }

  @Override
  public void serve(int port) throws IOException {
    FlightServer.builder(allocator, Location.forGrpcInsecure(HOST, port), new Counting())
        .build()
        .start();
  }

  @Override
  public Callable<?> connect(int port) {
    FlightClient client =
        FlightClient.builder(allocator, Location.forGrpcInsecure(HOST, port)).build();
    AtomicLong next = new AtomicLong();
    return () -> {
      long first = next.incrementAndGet();
      try (FlightStream stream =
          client.getStream(new Ticket(ByteBuffer.allocate(Long.BYTES).putLong(first).array()))) {
        Program.expect(true, stream.next());
        BigIntVector column = (BigIntVector) stream.getRoot().getVector(0);
        for (int row = 0; row < ROWS; row++) {
          Program.expect(first + row, column.get(row));
        }
        return Program.expect(false, stream.next());
      }
    };
  }
}
