package org.hotverbs.channel.internal.protocol;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;

/** Jazzer's target: each input is read as a handshake frame, and as a run of packets. */
public final class WireFuzzer {
  private WireFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    asFrame(input);
    asPackets(ByteBuffer.wrap(input));
  }

  private static void asFrame(byte[] input) {
    Frame frame;
    try {
      frame = Frames.decode(ByteBuffer.wrap(input));
    } catch (Violation refused) {
      return;
    }
    assertTrue(frame.toString().chars().noneMatch(Character::isISOControl));
    ByteBuffer again = Frames.encode(frame, ByteBuffer.allocate(Frames.MAX_BYTES));
    assertEquals(again.remaining(), Frames.length(again));
    assertEquals(frame.getClass(), Frames.decode(again.position(Frames.LENGTH_BYTES)).getClass());
  }

  /** Each packet follows one byte that gives the length of its body. */
  private static void asPackets(ByteBuffer input) {
    SimulatedEnd end = new SimulatedEnd(false);
    end.attach();
    end.trySend(ByteBuffer.allocate(5));
    try {
      for (int at = 1; at + Packet.BODY <= input.limit(); ) {
        int length =
            Math.min(Packet.BODY + Byte.toUnsignedInt(input.get(at - 1)), input.limit() - at);
        end.protocol.receive(input.slice(at, length), 0, length);
        end.step();
        end.finishSlowWork();
        end.step();
        at += length + 1;
      }
    } catch (Violation refused) {
      assertNotNull(refused.getMessage());
    }
    ByteBuffer room = ByteBuffer.allocate(input.limit());
    while (end.inbox.nextLength() != Channel.NONE) {
      end.inbox.moveTo(room); // Throws if more comes out than went in.
    }
    end.detach();
  }
}
