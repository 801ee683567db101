package org.hotverbs.grpc;

import static org.hotverbs.grpc.EchoService.echo;
import static org.hotverbs.grpc.EchoService.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import java.util.List;
import org.hotverbs.netty.HotverbsTransport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;

/** A fleet in which only some processes run Hotverbs. */
class FallbackTest {
  private static final String FALLBACK = "hotverbs.netty.tcp.fallback";
  private static final byte[] LARGE = message(1, 1 << 20);

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aClientGoesOnOverTcpAndIsCounted() throws Exception {

    long before = HotverbsTransport.tcpFallbacks();
    Server server = rig.start(Rig.tcpServer(0), EchoService.unary());
    assertArrayEquals(LARGE, echo(rig.open(HotverbsGrpc.configure(Rig.tcpClient(server))), LARGE));
    assertEquals(before + 1, HotverbsTransport.tcpFallbacks());
    Rig.assertConnectionsOnHotverbs(0);
  }

  @Test
  void aServerTakesBothKindsOfClientOnOnePort() throws Exception {

    long before = HotverbsTransport.tcpClients();
    Server server = rig.start(HotverbsGrpc.configure(Rig.tcpServer(0)), EchoService.unary());
    assertArrayEquals(LARGE, echo(rig.open(Rig.tcpClient(server)), LARGE));
    assertArrayEquals(LARGE, echo(rig.open(HotverbsGrpc.configure(Rig.tcpClient(server))), LARGE));
    Rig.soon().until(() -> HotverbsTransport.tcpClients() == before + 1);
    Rig.assertConnectionsOnHotverbs(1);
  }

  @Test
  void withNoFallbackAClientSaysThatThePeerIsNotHotverbs() throws Exception {
    rig.set(FALLBACK, "false");
    Server server = rig.start(Rig.tcpServer(0), EchoService.unary());
    StatusRuntimeException failure =
        failure(rig.open(HotverbsGrpc.configure(Rig.tcpClient(server))));
    assertEquals(Status.Code.UNAVAILABLE, failure.getStatus().getCode());
    assertTrue(Rig.story(failure).contains("not Hotverbs"), Rig.story(failure));
  }

  @Test
  void withNoFallbackAServerTurnsATcpClientAway() throws Exception {
    rig.set(FALLBACK, "false");
    Server server = rig.start(HotverbsGrpc.configure(Rig.tcpServer(0)), EchoService.unary());
    Status.Code code = failure(rig.open(Rig.tcpClient(server))).getStatus().getCode();
    // gRPC calls it INTERNAL if it has read the greeting before the hang-up.
    assertTrue(code == Status.Code.UNAVAILABLE || code == Status.Code.INTERNAL, code::toString);
  }

  @Test
  void aBadValueIsNamedAtBothEndsBeforeAnythingStarts() {
    rig.set(FALLBACK, "yes");
    for (Executable end :
        List.<Executable>of(
            () -> HotverbsGrpc.configure(NettyChannelBuilder.forAddress(Rig.HOST, 7)),
            () -> HotverbsGrpc.configure(Rig.tcpServer(0)))) {
      assertEquals(
          FALLBACK + " must be true or false, not: yes",
          assertThrows(IllegalArgumentException.class, end).getMessage());
    }
  }

  private static StatusRuntimeException failure(ManagedChannel client) {
    return assertThrows(StatusRuntimeException.class, () -> echo(client, new byte[1]));
  }
}
