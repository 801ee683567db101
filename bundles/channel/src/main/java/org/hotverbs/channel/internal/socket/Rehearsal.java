package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.rdma.Rdma;

/**
 * The whole life of a private channel, with random traffic between its two ends. The compiler
 * leaves out each branch that it has not seen taken, and throws its work away when one is. So the
 * set-up and the end are played again and again too, and so are full buffers and sleeping threads.
 */
final class Rehearsal implements SocketStream.Owner, AutoCloseable {
  private static final int STEPS = 2000;
  private static final int FIRST_NEW_DOMAIN = 4;
  private static final int[] WRITES = {
    64, 64, 64, 64, 200, 1000, 9000, 40 << 10, 64 << 10, 256 << 10
  };
  private static final int[] READS = {50, 2048, 64 << 10, 64 << 10};
  private static final long BUDGET_BYTES = 16 << 20;

  /**
   * After so many steps on average it pauses, and the threads of the domain and the device take
   * over.
   */
  private static final int STEPS_IN_A_BURST = 200;

  private static final int MAX_PAUSE_NANOS = 1_500_000;

  private final Rdma rdma;
  private final StreamOptions options;
  private final Random random = new Random(0);
  private final ByteBuffer[] parts = {
    ByteBuffer.allocateDirect(256 << 10), ByteBuffer.allocateDirect(256 << 10)
  };
  private Domain domain;
  private int count;

  Rehearsal(Rdma rdma, StreamOptions options) {
    this.rdma = rdma;
    this.options = options;
    domain = Domain.open(rdma, BUDGET_BYTES);
  }

  void play() throws IOException, Obstacle, InterruptedException {
    // Only now and then, since a domain leaves direct memory to the garbage collector.
    if (++count >= FIRST_NEW_DOMAIN && Integer.bitCount(count) == 1) {
      domain.close();
      domain = Domain.open(rdma, BUDGET_BYTES);
    }
    try (SocketChannel near = SocketChannel.open();
        SocketChannel far = accept(near)) {

      List<Excursion> ends =
          List.of(
              new Excursion(options, true, this, near, way -> {}),
              new Excursion(options, false, this, far, way -> {}));
      try {
        for (Excursion end : ends) {
          end.awaitDevice();
          end.carry();
        }
        exchange(ends);
      } finally {
        ends.forEach(Excursion::end);
        domain.progress();
      }
    }
  }

  private static SocketChannel accept(SocketChannel near) throws IOException {
    try (ServerSocketChannel listener = ServerSocketChannel.open()) {
      near.connect(
          listener
              .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
              .getLocalAddress());
      SocketChannel far = listener.accept();
      if (!far.getRemoteAddress().equals(near.getLocalAddress())) {
        far.close();
        throw new IOException("somebody else has connected first");
      }
      return far;
    }
  }

  private void exchange(List<Excursion> ends) {

    int sizes = 1;
    for (int step = 0; step < STEPS; step++) {
      Excursion end = ends.get(random.nextInt(2));
      if (random.nextInt(3) == 0) {
        int count = 1 + random.nextInt(8) / 7;
        for (ByteBuffer part : parts) {
          part.clear().limit(WRITES[random.nextInt(sizes)]);
        }
        end.write(parts, 0, count);
      }
      domain.progress();
      for (int reads = random.nextInt(4); reads > 0 && end.hasInput(); reads--) {
        end.read(parts[0].clear().limit(READS[random.nextInt(READS.length)]));
      }
      if (random.nextInt(STEPS_IN_A_BURST) == 0) {
        domain.whenReady(() -> {});
        LockSupport.parkNanos(random.nextInt(MAX_PAUSE_NANOS));
        sizes = random.nextBoolean() ? WRITES.length : 1 + random.nextInt(WRITES.length);
      }
    }
  }

  @Override
  public Rdma rdma() {
    return rdma;
  }

  @Override
  public Domain domain() {
    return domain;
  }

  @Override
  public void readable() {}

  @Override
  public void writable() {}

  @Override
  public void close() {
    domain.close();
  }
}
