package org.hotverbs.netty;

import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.Rig.assertMentions;
import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.connect;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.failure;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.DefaultFileRegion;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@SuppressWarnings("FutureReturnValueIgnored")
class EchoTest {
  @RegisterExtension static final Rig RIG = new Rig();

  @ParameterizedTest
  @EnumSource
  void echoesEverySize(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Rig.addFirst(pair.server().channel(), new Echo());
    for (int size : new int[] {0, 1, 63, 1024, 8191, 8192, 8193, 65_536, 262_145, 6 << 20}) {
      done(pair.client().send(bytes(size)));
      assertArrayEquals(bytes(size), pair.client().take(size));
    }
  }

  @ParameterizedTest
  @EnumSource
  void gathersBuffersOfEveryKindInOrder(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Channel client = pair.client().channel();
    ByteBufAllocator allocator = client.alloc();
    byte[] all = bytes(1 << 20);
    Random random = new Random(1);
    for (int at = 0, size; at < all.length; at += size) {
      size = Math.min(all.length - at, random.nextInt(random.nextInt(50) == 0 ? 30_000 : 1000));
      client.write(
          switch (random.nextInt(4)) {
            case 0 -> allocator.heapBuffer(size).writeBytes(all, at, size);
            case 1 -> allocator.directBuffer(size).writeBytes(all, at, size);
            case 2 -> Unpooled.wrappedBuffer(all, at, size).asReadOnly();
            default ->
                Unpooled.wrappedBuffer(
                    allocator.directBuffer(size).writeBytes(all, at, size / 2),
                    Unpooled.wrappedBuffer(all, at + size / 2, size - size / 2));
          });
    }
    client.flush();
    assertArrayEquals(all, pair.server().take(all.length));
  }

  @ParameterizedTest
  @EnumSource
  void sendsFileRegionsBetweenBuffers(Carrier carrier, @TempDir Path folder) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    byte[] all = bytes(1 << 20);
    File file = Files.write(folder.resolve("file"), all).toFile();
    Channel client = pair.client().channel();
    DefaultFileRegion region = new DefaultFileRegion(file, 10, all.length - 20);
    client.write(Unpooled.wrappedBuffer(all, 0, 10));
    client.write(new DefaultFileRegion(file, 10, 0));
    client.write(region);
    done(client.writeAndFlush(Unpooled.wrappedBuffer(all, all.length - 10, 10)));
    assertArrayEquals(all, pair.server().take(all.length));
    assertEquals(0, region.refCnt());

    assertInstanceOf(
        IOException.class, failure(client.writeAndFlush(new DefaultFileRegion(file, 0, 2 << 20))));
  }

  @ParameterizedTest
  @EnumSource
  void manyClientsShareAFewLoops(LoopKind kind) {
    Channel server =
        bind(
            RIG.server(RIG.group(kind, 3))
                .channel(HotverbsServerSocketChannel.class)
                .childHandler(new Echo()));
    Bootstrap bootstrap = RIG.client(RIG.group(kind, 2)).channel(HotverbsSocketChannel.class);
    List<Peer> clients =
        Stream.generate(() -> connect(bootstrap, server.localAddress())).limit(12).toList();
    for (int i = 0; i < clients.size(); i++) {
      clients.get(i).send(bytes(300_000 + i));
    }
    for (int i = 0; i < clients.size(); i++) {
      assertArrayEquals(bytes(300_000 + i), clients.get(i).take(300_000 + i));
    }
  }

  @Test
  void refusesAMessageThatIsNoBytesAndGoesOn() throws Exception {
    Rig.Pair pair = RIG.pair(Carrier.HOTVERBS_ON_NIO);
    assertMentions("add an encoder", failure(pair.client().channel().writeAndFlush("text")));
    pair.assertCarries(10);
  }

  @Test
  void goesOnThroughTheLossOfADevice() throws Exception {
    DeviceManager manager = RIG.manager();
    Rig.Pair pair =
        RIG.pair(RIG.client(LoopKind.NIO).option(RDMA, manager), RIG.server(LoopKind.NIO));
    HotverbsSocketChannel client = (HotverbsSocketChannel) pair.client().channel();
    Rig.addFirst(pair.server().channel(), new Echo());
    String first = client.device().orElseThrow();
    pair.client().send(bytes(4 << 20));
    until(() -> pair.client().waiting() > 0);
    manager.remove(first);
    assertArrayEquals(bytes(4 << 20), pair.client().take(4 << 20));
    until(() -> !client.device().orElse(first).equals(first));
  }
}
