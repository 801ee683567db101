package org.hotverbs.benchmarks;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.FragmentAssembler;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.logbuffer.FragmentHandler;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Aeron IPC with its defaults, between two processes that spin: {@code server} runs the media
 * driver and prints its folder, and {@code client FOLDER} prints three figures.
 */
@SuppressWarnings("SystemOut")
public final class AeronPeer {
  private static final int TO_SERVER = 1;
  private static final int TO_CLIENT = 2;
  private static final int SMALL = 64;
  private static final int LARGE = 64 << 10;
  private static final int FRAGMENTS = 256;
  private static final int WARM_PASSES = 2;

  // A message's first byte.
  private static final byte TAKE = 0;
  private static final byte ECHO = 1;
  private static final byte STOP = 2;

  private final Publication out;
  private final Subscription in;
  private final UnsafeBuffer message = new UnsafeBuffer(ByteBuffer.allocateDirect(LARGE));
  private final FragmentHandler ignore = (buffer, offset, length, header) -> {};
  private boolean stopped;

  private AeronPeer(Aeron aeron, int outStream, int inStream) {
    out = aeron.addExclusivePublication(CommonContext.IPC_CHANNEL, outStream);
    in = aeron.addSubscription(CommonContext.IPC_CHANNEL, inStream);
  }

  public static void main(String[] arguments) {
    if (arguments[0].equals("server")) {
      try (MediaDriver driver =
              MediaDriver.launchEmbedded(new MediaDriver.Context().dirDeleteOnShutdown(true));
          Aeron aeron = connect(driver.aeronDirectoryName())) {
        System.out.println(driver.aeronDirectoryName() + " ready");
        new AeronPeer(aeron, TO_CLIENT, TO_SERVER).serve();
      }
    } else {
      try (Aeron aeron = connect(arguments[1])) {
        new AeronPeer(aeron, TO_SERVER, TO_CLIENT).measure();
      }
    }
  }

  private static Aeron connect(String folder) {
    return Aeron.connect(new Aeron.Context().aeronDirectoryName(folder));
  }

  private void serve() {
    FragmentHandler handler =
        new FragmentAssembler(
            (buffer, offset, length, header) -> {
              stopped = buffer.getByte(offset) == STOP;
              if (buffer.getByte(offset) != TAKE) {
                offer(buffer, offset, length);
              }
            });
    while (!stopped) {
      in.poll(handler, FRAGMENTS);
    }
  }

  private void measure() {
    for (int pass = 0; pass <= WARM_PASSES; pass++) {
      double latency = medianMicros(300_000);
      double rate = perSecond(SMALL, 5_000_000);
      double bandwidth = perSecond(LARGE, 30_000) * LARGE / (1 << 20);
      if (pass == WARM_PASSES) {
        System.out.println("latency " + latency + "\nrate " + rate + "\nbandwidth " + bandwidth);
      }
    }
    roundTrip(STOP);
  }

  private double medianMicros(int trips) {
    long[] nanos = new long[trips];
    for (int i = 0; i < trips; i++) {
      long start = System.nanoTime();
      roundTrip(ECHO);
      nanos[i] = System.nanoTime() - start;
    }
    Arrays.sort(nanos);
    return nanos[trips / 2] / 2000.0;
  }

  private double perSecond(int size, int count) {
    long start = System.nanoTime();
    message.putByte(0, TAKE);
    for (int i = 0; i < count; i++) {
      offer(message, 0, size);
    }
    roundTrip(ECHO);
    return count * 1e9 / (System.nanoTime() - start);
  }

  private void roundTrip(byte kind) {
    message.putByte(0, kind);
    offer(message, 0, SMALL);
    while (in.poll(ignore, 1) == 0) {
      Thread.onSpinWait();
    }
  }

  private void offer(DirectBuffer buffer, int offset, int length) {
    while (out.offer(buffer, offset, length) < 0) {
      Thread.onSpinWait();
    }
  }
}
