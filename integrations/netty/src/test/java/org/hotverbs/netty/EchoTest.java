package org.hotverbs.netty;

import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.connect;
import static org.hotverbs.netty.Rig.done;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.channel.Channel;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EchoTest {
  @RegisterExtension static final Rig RIG = new Rig();

  @ParameterizedTest
  @EnumSource
  void echoesEverySize(LoopKind kind) {
    Channel server = bind(RIG.server(kind).childHandler(new Echo()));
    Peer client = connect(RIG.client(kind), server.localAddress());
    assertTrue(client.usesHotverbs());
    for (int size : new int[] {0, 1, 63, 1024, 4095, 4097, 65_536, 262_145, 3 << 20}) {
      done(client.send(bytes(size)));
      assertArrayEquals(bytes(size), client.take(size));
    }
  }
}
