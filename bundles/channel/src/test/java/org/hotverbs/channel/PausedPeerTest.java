package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A peer that stands still, as in a long garbage collection. */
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
    server.send(message(2, 50_000), SOON);
    await().until(() -> server.state() == Channel.State.RESUMING);
    assertFails(TIMEOUT, "did not resume", () -> server.receive(Duration.ofMillis(4500)));
    peer.thaw();
    assertEquals(message(2, 50_000), server.receive(SOON));
  }

  @Test
  void aCloseDuringThePauseIsACleanEnd() throws Exception {
    pausePeer(options().silenceTimeout(Duration.ofSeconds(4)));
    await().pollInterval(BRIEFLY).until(() -> server.state() == Channel.State.RESUMING);
    server.close();
    peer.thaw();
    peer.assertEndsCleanly();
  }

  @Test
  void aWindowClosesThoughThePeerDoesNotAnswer() throws Exception {
    pausePeer(options());
    Window window = server.offer(ByteBuffer.allocateDirect(100));
    window.close();
    assertEquals(Channel.State.RESUMING, server.state());
    peer.thaw();
    server.send(message(2, 5), SOON);
    assertEquals(message(2, 5), server.receive(SOON));
  }
}
