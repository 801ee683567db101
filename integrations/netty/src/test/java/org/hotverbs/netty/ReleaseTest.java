package org.hotverbs.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.ArrayList;
import java.util.List;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@SuppressWarnings("FutureReturnValueIgnored")
class ReleaseTest {
  @RegisterExtension static final Rig RIG = new Rig();

  @Test
  void allThreadsEndWithTheLastChannelWhileTheLoopsLiveOn() throws Exception {
    List<Rig.Pair> pairs = new ArrayList<>();
    for (Carrier carrier : Carrier.values()) {
      pairs.add(RIG.pair(carrier));
    }
    assertNotEquals(List.of(), Usage.threadNames());
    for (Rig.Pair pair : pairs) {
      done(pair.server().channel().parent().close());
      pair.assertCarries(100_000);
      done(pair.client().channel().close());
    }
    await().atMost(30, SECONDS).untilAsserted(() -> assertEquals(List.of(), Usage.threadNames()));

    Rig.Pair last = pairs.get(0);
    RIG.pair(
            RIG.client(last.client().channel().eventLoop()).channel(HotverbsSocketChannel.class),
            RIG.server(last.server().channel().eventLoop())
                .channel(HotverbsServerSocketChannel.class))
        .assertCarries(10);
  }

  @Test
  void aProgramsOwnManagerIsLeftOpenAndEmpty() throws Exception {
    DeviceManager manager = RIG.manager();
    Rig.Pair pair =
        RIG.pair(
            RIG.client(LoopKind.NIO)
                .option(RDMA, manager)
                .option(HotverbsChannelOption.FABRIC, Rig.ALWAYS),
            RIG.server(LoopKind.NIO).option(RDMA, manager));
    pair.assertCarries(100_000);
    assertNotEquals(List.of(), manager.resources());
    done(pair.client().channel().eventLoop().shutdownGracefully(0, 30, SECONDS));
    done(pair.server().channel().eventLoop().shutdownGracefully(0, 30, SECONDS));
    until(() -> manager.resources().isEmpty());
    assertEquals(2, manager.devices().size());
  }
}
