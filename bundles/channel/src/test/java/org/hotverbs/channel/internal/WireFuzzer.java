package org.hotverbs.channel.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Outlet;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Terms;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;

/** Jazzer's target: each input is read as a handshake frame, and as a run of packets. */
public final class WireFuzzer {
  private static DeviceManager manager;
  private static Hub hub;
  private static EndpointHandle endpoint;
  private static Link link;

  private WireFuzzer() {}

  public static void fuzzerInitialize() {
    manager = DeviceManager.open(Settings.of(Map.of(Settings.SYSFS, "/nonexistent")));
    hub = new Hub(manager);
    endpoint =
        (EndpointHandle)
            hub.createEndpoint(ChannelOptions.builder().maxMessageBytes(20_000).build());
    Outlet outlet =
        Route.outlets(manager, endpoint.options, InetAddress.getLoopbackAddress()).get(0);
    link = hub.get(() -> hub.rails.newLink(outlet, null));
  }

  public static void fuzzerTearDown() {
    hub.close();
    manager.close();
  }

  public static void fuzzerTestOneInput(byte[] input) {
    asFrame(input);
    hub.locked(() -> asPackets(ByteBuffer.wrap(input)));
  }

  private static void asFrame(byte[] input) {
    Frame frame;
    try {
      frame = Frames.decode(ByteBuffer.wrap(input));
    } catch (Violation refused) {
      return;
    }
    assertTrue(frame.toString().chars().noneMatch(Character::isISOControl));
    ByteBuffer again = Frames.encode(frame);
    assertEquals(again.remaining(), Frames.length(again));
    assertEquals(frame.getClass(), Frames.decode(again.position(Frames.LENGTH_BYTES)).getClass());
  }

  /** Each packet follows one byte that gives the length of its body. */
  private static void asPackets(ByteBuffer input) {
    Connection connection =
        new Connection(
            endpoint,
            new Dialer(endpoint, InetSocketAddress.createUnresolved("nowhere", 1)),
            new InetSocketAddress(0));
    connection.exchange.outbox.grant(Terms.MIN_CREDIT_BYTES);
    connection.exchange.outbox.add(ByteBuffer.allocate(5));
    try {
      for (int at = 1; at + Packet.BODY <= input.limit(); ) {
        int length =
            Math.min(Packet.BODY + Byte.toUnsignedInt(input.get(at - 1)), input.limit() - at);
        connection.exchange.receive(link, input.slice(at, length), 0, length);
        at += length + 1;
      }
    } catch (Violation | IllegalArgumentException refused) {
      assertNotNull(refused.getMessage());
    }
    ByteBuffer room = ByteBuffer.allocate(input.limit());
    for (OwnInbox inbox = (OwnInbox) connection.inbox; inbox.nextLength() != Channel.NONE; ) {
      inbox.moveTo(room); // Throws if more comes out than went in.
    }
    connection.exchange.linkLost();
    hub.connections().forEach(each -> each.handle.abort("done"));
  }
}
