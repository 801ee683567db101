package org.hotverbs.channel.internal.protocol;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.protocol.SimulatedEnd.SimulatedRegion;
import org.hotverbs.channel.internal.upgrade.Route;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.RdmaException;

/**
 * Two ends whose applications send, receive, offer, read and half-close, in an order that a seed
 * decides. The client keeps moving the channel to new queue pairs meanwhile. It checks each message
 * and read as it ends.
 */
final class Simulation {
  /** What can go wrong with a move. */
  enum Fault {
    /** Nothing crosses the queue pairs any more, which each end notices in its own time. */
    CUT,
    CLIENT_LOSES_ITS_DEVICE,
    LISTENER_LOSES_ITS_DEVICE,
    /** All that is on its way through TCP is lost. */
    SESSION_BREAKS
  }

  private static final PortAddress PORT =
      new PortAddress("nic", 1, PortAddress.Fabric.ROCE, InetAddress.getLoopbackAddress(), false);

  private static final int MAX_STEPS = 200_000;
  private static final int WINDOW_BYTES = RemoteReads.PIECE_BYTES + 1000;

  /** Every message and window is a slice of this. */
  private static final ByteBuffer NOISE = noise();

  private final SplittableRandom random;
  private final int messages;

  /** The client offers a move at one of so many chances, or with 0 never. */
  private final int chancesPerOffer;

  private final Application client;
  private final Application server;

  Simulation(long seed, int messages, int chancesPerOffer) {
    this.chancesPerOffer = chancesPerOffer;
    random = new SplittableRandom(seed);
    this.messages = messages;
    client = new Application(seed % 2 == 0, random.split());
    server = new Application(seed % 3 == 0, random.split());
    client.end.sealed = seed % 5 >= 3;
    server.end.sealed = client.end.sealed;
    client.peer = server;
    server.peer = client;
    connect();
  }

  int moves() {
    return client.end.moves;
  }

  /**
   * Runs to the end, with the fault that a test picks for each step, or null. Returns the count of
   * steps.
   */
  int run(IntFunction<Fault> faultAt) {
    int step = 0;
    for (; !client.isDone() || !server.isDone(); step++) {
      assertTrue(step < MAX_STEPS, "it hangs");
      Optional.ofNullable(faultAt.apply(step)).ifPresent(this::inflict);
      move(random.nextBoolean() ? client : server);
    }
    for (Application side : List.of(client, server)) {
      assertEquals(List.of(), side.end.failures);
      side.end.protocol.sends.trim();
      side.end.inbox.trim();
      assertEquals(0, side.end.regionsHeld);
    }
    return step;
  }

  private void move(Application side) {
    SimulatedEnd end = side.end;
    switch (random.nextInt(13)) {
      case 0 -> side.send();
      case 1 -> side.receive();
      case 2 -> side.useWindows();
      case 3, 4 -> end.step();
      case 5 -> end.finishSlowWork();
      case 6 -> mendLink(end);
      case 9, 10 -> end.session.deliver(1 + random.nextInt(100_000));
      case 11 -> grow(end);
      case 7 -> Optional.ofNullable(end.link).ifPresent(SimulatedLink::deliverPacket);
      case 8 -> Optional.ofNullable(end.link).ifPresent(SimulatedLink::deliverAnswer);
      default -> Optional.ofNullable(end.link).ifPresent(SimulatedLink::completeAnswer);
    }
  }

  /**
   * Each end notices a cut in its own time, and the client tries to move whether it needs to or
   * not.
   */
  private void mendLink(SimulatedEnd end) {
    SimulatedLink candidate = end.upgrade.hasCandidate() ? end.candidate : null;
    if (end.link != null && end.link.cut) {
      end.upgrade.lose("cut");
    } else if (candidate != null && candidate.cut) {
      end.upgrade.failed(candidate, "cut");
    } else if (candidate != null && candidate.connected && candidate.works()) {
      end.upgrade.passed(candidate);
    } else if (end == client.end
        && candidate == null
        && chancesPerOffer > 0
        && random.nextInt(end.link == null ? chancesPerOffer : 4 * chancesPerOffer) == 0) {
      end.upgrade.offer(new Route(PORT, PORT));
    }
  }

  private void grow(SimulatedEnd end) {
    if (random.nextInt(50) == 0) {
      end.protocol.fitTo(random.nextInt(1 << 20), random.nextInt(1 << 20));
      end.protocol.receives.widen(random.nextInt(1 << 18));
      end.needsStep = true;
    }
  }

  private void inflict(Fault fault) {
    switch (fault) {
      case CUT -> List.of(client.end, server.end).forEach(Simulation::cut);
      case CLIENT_LOSES_ITS_DEVICE -> cut(client.end);
      case LISTENER_LOSES_ITS_DEVICE -> cut(server.end);
      case SESSION_BREAKS -> connect();
    }
  }

  private static void cut(SimulatedEnd end) {
    Stream.of(end.link, end.candidate).filter(Objects::nonNull).forEach(link -> link.cut = true);
  }

  private void connect() {
    List<SimulatedLink> queuePairs = new ArrayList<>();
    client.end.connect(true, queuePairs);
    server.end.connect(false, queuePairs);
    client.end.session.receiver = server.end;
    server.end.session.receiver = client.end;
  }

  private static ByteBuffer noise() {
    byte[] bytes = new byte[2 * WINDOW_BYTES];
    new SplittableRandom(0).nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }

  private final class Application implements OpenWindows.Opener {
    final SimulatedEnd end;
    Application peer;

    private final List<ByteBuffer> outgoing = new ArrayList<>();
    private final SimulatedRegion window = new SimulatedRegion(NOISE.slice(7, WINDOW_BYTES));
    private final int windowKey;

    private int sent;
    private int received;
    private int inPlace;
    private int readsStarted;
    private int readsEnded;
    private int lastOrderedRead;
    private boolean windowClosed;

    Application(boolean scarce, SplittableRandom sizes) {
      end = new SimulatedEnd(scarce);
      for (int i = 0; i < messages; i++) {
        int most =
            List.of(40, 8193, 8193, 30_000, 30_000, WINDOW_BYTES + 100_000).get(sizes.nextInt(6));
        outgoing.add(NOISE.slice(sizes.nextInt(1000), sizes.nextInt(most)));
      }
      windowKey = end.protocol.windows.open(window, this);
    }

    boolean isDone() {
      return received == messages
          && end.protocol.receives.isFinished()
          && end.protocol.sends.isDelivered(end.protocol.sends.awaitAll())
          && inPlace == 0
          && readsEnded == readsStarted
          && window.released;
    }

    void send() {
      if (sent == messages) {
        return;
      }
      ByteBuffer message = outgoing.get(sent).duplicate();
      int length = message.remaining();
      if (!Packet.isLarge(length) || sent % 2 == 0) {
        sent += end.trySend(message) ? 1 : 0;
      } else if (end.protocol.sends.makeRoomForRecord(length)) {
        inPlace++;
        sent++;
        SimulatedRegion memory = new SimulatedRegion(NOISE);
        end.protocol.sends.addInPlace(
            memory,
            message.arrayOffset(),
            length,
            failure -> {
              assertNull(failure);
              memory.released = true;
              inPlace--;
            });
        end.needsStep = true;
      }
      if (sent == messages) {
        end.protocol.sends.finish();
      }
    }

    void receive() {
      if (random.nextInt(4) == 0) {
        end.inbox.revoke();
      }
      int length = end.inbox.nextLength();
      if (length == Channel.NONE) {
        assertFalse(
            end.inbox.isEmpty() && end.protocol.receives.isFinished() && received < messages,
            "the end came before the last message");
      } else if (received % 2 == 0) {
        assertEquals(peer.outgoing.get(received++), end.inbox.lend());
        end.inbox.removeFirst();
      } else {
        ByteBuffer into = ByteBuffer.allocate(length);
        end.inbox.moveTo(into);
        assertEquals(peer.outgoing.get(received++), into.flip());
      }
    }

    /** A first message from the peer shows that its window is on offer. */
    void useWindows() {
      if (received > 0 && readsStarted < messages / 3) {
        read(++readsStarted, random.nextBoolean(), random.nextInt(4) == 0 ? WINDOW_BYTES : 100);
      }
      if (!windowClosed && peer.readsStarted >= messages / 4) {
        windowClosed = true;
        end.protocol.windows.close(windowKey);
        end.needsStep = true;
      }
    }

    private void read(int number, boolean ordered, int length) {
      SimulatedRegion into = new SimulatedRegion(ByteBuffer.allocate(length));
      end.protocol.reads.add(
          ordered ? RemoteReads.Order.ORDERED : RemoteReads.Order.UNORDERED,
          peer.windowKey,
          0,
          into,
          0,
          length,
          failure -> {
            into.released = true;
            readsEnded++;
            if (failure == null) {
              assertEquals(peer.window.bytes().slice(0, length), into.bytes());
            } else {
              assertTrue(peer.windowClosed, failure::getMessage);
            }
            if (ordered) {
              assertTrue(number > lastOrderedRead, "ordered reads ended out of order");
              lastOrderedRead = number;
            }
          });
      end.needsStep = true;
    }

    @Override
    public void released() {
      window.released = true;
    }

    @Override
    public void refused(RdmaException cause) {
      throw cause;
    }
  }
}
