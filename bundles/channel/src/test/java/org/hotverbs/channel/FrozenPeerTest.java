package org.hotverbs.channel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A peer whose device takes no more packets, as a NIC's does once its process is frozen. */
class FrozenPeerTest extends Hosts {
  @Test
  void itsLinksLeaveBuffersForOtherPeers() throws Exception {
    // RDMA is demanded, so nothing but its share of the buffers can help the other channel.
    open(options(), options().devices("soft0"));
    listener = servers.listen(0);
    int links = 150;
    try (EchoProcess frozen = new EchoProcess(listener, links)) {
      List<Channel> stuck = new ArrayList<>();
      while (stuck.size() < links) {
        stuck.add(listener.accept(SOON));
      }
      connect();
      frozen.freeze();
      stuck.forEach(channel -> assertTrue(channel.trySend(message(1, 5))));
      server.send(message(2, 5), SOON);
      assertEquals(message(2, 5), client.receive(SOON));
      // The software device gives a frozen peer up after half a second, which would free the
      // buffers too.
      assertTrue(stuck.stream().allMatch(channel -> channel.state() == Channel.State.OPEN));
      stuck.forEach(channel -> channel.abort("the test is over"));
    }
  }
}
