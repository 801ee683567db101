package org.hotverbs.channel.internal.protocol;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.upgrade.Route;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;

/**
 * Jazzer's target: each input is read as a handshake frame, and as all that a session's peer sends
 * after it, to each kind of end and link.
 */
public final class WireFuzzer {
  private static final int PIECE_HEADER = Long.BYTES + Integer.BYTES;
  private static final PortAddress PORT =
      new PortAddress("nic", 1, PortAddress.Fabric.ROCE, InetAddress.getLoopbackAddress(), false);
  private static final OpenWindows.Opener IGNORED =
      new OpenWindows.Opener() {
        @Override
        public void released() {}

        @Override
        public void refused(RdmaException cause) {
          throw cause;
        }
      };

  private WireFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    asFrame(input);
    for (int kind = 0; kind < 6; kind++) {
      asSession(ByteBuffer.wrap(input), kind % 2 == 0, kind < 2, kind >= 4);
    }
  }

  private static void asFrame(byte[] input) {
    Frame frame;
    try {
      frame = Frames.decode(ByteBuffer.wrap(input));
    } catch (Violation refused) {
      return;
    }
    assertTrue(frame.toString().chars().noneMatch(Character::isISOControl));
    ByteBuffer again = Frames.encode(frame, ByteBuffer.allocate(Frames.MAX_BYTES)).flip();
    assertEquals(again.remaining(), Frames.length(again));
    assertEquals(frame.getClass(), Frames.decode(again.position(Frames.LENGTH_BYTES)).getClass());
  }

  /** Each item follows a byte for its kind, and one for the length of its body. */
  private static void asSession(ByteBuffer input, boolean isClient, boolean onTcp, boolean sealed) {
    SimulatedEnd end = new SimulatedEnd(false);
    end.sealed = sealed;
    end.connect(isClient, new ArrayList<>());
    if (!onTcp) {
      end.use(new SimulatedLink(end));
    } else if (isClient) {
      end.upgrade.offer(new Route(PORT, PORT));
    }
    end.protocol.windows.open(new SimulatedEnd.SimulatedRegion(ByteBuffer.allocate(100)), IGNORED);
    for (int length : new int[] {5, 10_000, 10_000}) {
      end.trySend(ByteBuffer.allocate(length));
      end.finishSlowWork();
    }
    try {
      while (input.remaining() >= 2) {
        int kind = input.get() & 3;
        int wanted =
            Byte.toUnsignedInt(input.get())
                + (kind == 0 ? Packet.BODY : kind == 1 ? PIECE_HEADER : 0);
        ByteBuffer item = input.slice(input.position(), Math.min(wanted, input.remaining()));
        input.position(input.position() + item.capacity());
        take(end, kind, item);
        end.step();
        end.finishSlowWork();
        end.step();
      }
    } catch (Violation refused) {
      assertNotNull(refused.getMessage());
    }
    while (end.inbox.nextLength() != Channel.NONE) {
      assertTrue(end.inbox.nextLength() <= SimulatedEnd.LIMITS.maxMessageBytes());
      end.inbox.moveTo(ByteBuffer.allocate(end.inbox.nextLength()));
    }
    end.detach();
  }

  private static void take(SimulatedEnd end, int kind, ByteBuffer item) {
    InBandAccess receiver = end.protocol.inBand();
    if (kind == 0 && item.capacity() >= Packet.BODY) {
      end.protocol.receive(item, 0, item.capacity());
    } else if (kind == 1 && item.capacity() >= PIECE_HEADER && receiver != null) {
      int length = item.getInt(Long.BYTES);
      receiver.beginPiece(item.getLong(0), length);
      while (length > 0) {
        ByteBuffer place = receiver.place(length);
        int taken = place == null ? length : place.remaining();
        assertTrue(taken > 0 && taken <= length);
        receiver.took(taken, place != null);
        length -= taken;
      }
    } else if (kind == 2) {
      end.upgrade.received(Frames.decode(item));
    } else if (kind == 3 && end.candidate != null && end.candidate.connected) {
      end.upgrade.passed(end.candidate);
    }
  }
}
