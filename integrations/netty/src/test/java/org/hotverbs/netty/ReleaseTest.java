package org.hotverbs.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.socket.SharedRdma;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.Rdma;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@SuppressWarnings("FutureReturnValueIgnored")
class ReleaseTest {
  @RegisterExtension static final Rig RIG = new Rig();

  @Test
  void theManagerOutlivesTheConnectionsAndAllThreadsEndWithTheLastLoop() throws Exception {
    List<Rig.Pair> pairs = new ArrayList<>();
    for (Carrier carrier : Carrier.values()) {
      pairs.add(RIG.pair(carrier));
    }
    Rdma manager = SharedRdma.get().orElseThrow();
    for (Rig.Pair pair : pairs) {
      done(pair.server().channel().parent().close());
      pair.assertCarries(100_000);
      done(pair.client().channel().close());
    }
    until(() -> Domain.channels().isEmpty());
    assertSame(manager, SharedRdma.get().orElseThrow());
    assertNotEquals(List.of(), Usage.threadNames());

    for (Rig.Pair pair : pairs) {
      pair.client().channel().eventLoop().shutdownGracefully(0, 30, SECONDS);
      pair.server().channel().eventLoop().shutdownGracefully(0, 30, SECONDS);
    }
    await().atMost(30, SECONDS).untilAsserted(() -> assertEquals(List.of(), Usage.threadNames()));
    assertEquals(Optional.empty(), SharedRdma.get());
  }

  @Test
  void aProgramsOwnManagerIsLeftOpenAndEmpty() throws Exception {
    DeviceManager manager = RIG.manager();
    Rig.Pair pair =
        RIG.pair(
            RIG.client(LoopKind.NIO).option(RDMA, manager),
            RIG.server(LoopKind.NIO).option(RDMA, manager));
    pair.assertCarries(100_000);
    assertNotEquals(List.of(), manager.resources());
    done(pair.client().channel().eventLoop().shutdownGracefully(0, 30, SECONDS));
    done(pair.server().channel().eventLoop().shutdownGracefully(0, 30, SECONDS));
    until(() -> manager.resources().isEmpty());
    assertEquals(2, manager.devices().size());
  }
}
