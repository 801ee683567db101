package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer that stands still, as in a long garbage collection. */
@Tag("slow")
class PausedPeerTest extends Hosts {
  private EchoProcess peer;

  private void pausePeer(ChannelOptions.Builder options) throws Exception {
    servers = Endpoint.open(serverHost, options.build());
    listener = servers.listen(0);
    peer = new EchoProcess(listener);
    server = listener.accept(SOON);
    server.send(message(1, 5), SOON);
    assertEquals(message(1, 5), server.receive(SOON));
    peer.freeze();
  }

  @AfterEach
  void endPeer() throws InterruptedException {
    peer.close();
  }

  @Test
  void aPauseLongerThanEveryOtherLimitIsSurvived() throws Exception {
    pausePeer(
        options()
            .timeout(Duration.ofMillis(500))
            .connectTimeout(Duration.ofSeconds(4))
            .silenceTimeout(SOON));
    InetSocketAddress first = server.peer();
    server.send(message(2, 50_000), SOON);
    awaitWire("tcp", server);
    assertFails(TIMEOUT, "no message came", () -> server.receive(Duration.ofMillis(4500)));
    peer.thaw();
    assertEquals(message(2, 50_000), server.receive(SOON));
    assertEquals(first, server.peer(), "it needed no second connection");
    awaitWire("shm", server);
  }

  @Test
  void aCloseDuringThePauseIsACleanEnd() throws Exception {
    pausePeer(options().silenceTimeout(SOON));
    await()
        .atMost(SOON)
        .pollInterval(BRIEFLY)
        .until(() -> server.status().stall() == Stall.PEER_SILENT);
    server.close();
    peer.thaw();
    peer.assertEndsCleanly();
  }

  @Test
  void aWindowClosesThoughThePeerDoesNotAnswer() throws Exception {
    pausePeer(options());
    Window window = server.offer(ByteBuffer.allocateDirect(100));
    window.close();
    assertEquals(Channel.State.OPEN, server.state());
    peer.thaw();
    server.send(message(2, 5), SOON);
    assertEquals(message(2, 5), server.receive(SOON));
  }

  @Test
  void aPeerThatStaysFrozenFailsTheChannel() throws Exception {
    pausePeer(options().silenceTimeout(Duration.ofSeconds(1)));
    assertFails(QUEUE_FAILED, "fell silent", () -> server.receive(SOON));
  }

  /** The limit for silence is a day, so only the end of the connection can fail the channel. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKilledPeerIsNoticedByItsEndOfFileOrItsReset(boolean leavesBytesUnread) throws Exception {
    pausePeer(options().silenceTimeout(Duration.ofDays(1)));
    if (leavesBytesUnread) {
      server.send(message(2, 5), SOON);
      awaitWire("tcp", server);
    }
    peer.close();
    assertFails(QUEUE_FAILED, "process ended", () -> server.receive(SOON));
  }
}
