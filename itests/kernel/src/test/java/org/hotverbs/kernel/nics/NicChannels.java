package org.hotverbs.kernel.nics;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.conformance.End.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.Memory;
import org.hotverbs.channel.Window;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Channels under each profile. Both ends are in this process, and share its memlock limit. */
abstract class NicChannels {
  private final Nic nic;
  private final DeviceManager manager;
  private final Endpoint endpoint;
  private final Listener listener;

  record Link(Channel client, Channel server) {}

  NicChannels(Nic nic) {
    this.nic = nic;
    manager = nic.start();
    endpoint = anotherDomain();
    listener = endpoint.listen(0);
  }

  @AfterEach
  void nothingStaysPinned() {
    try (manager) {
      endpoint.close();
    }
    await().atMost(PATIENCE).until(() -> Shim.pinnedBytes() == 0);
  }

  @Test
  void messagesOfEverySizeGoBothWaysAndThenTheEnd() throws Exception {
    Link link = connect();
    for (int size : new int[] {0, 1, 100, 8192, 8193, 100_000}) {
      exchange(link, size);
    }
    link.client().shutdownOutput();
    assertNull(link.server().receive(PATIENCE));
    assertOnTheNic(link);
  }

  @Test
  void aMessageThatTakesSeveralReadsArrives() throws Exception {
    Link link = connect();
    exchange(link, 600_000);
    assertOnTheNic(link);
  }

  @Test
  void aBurstThatOutrunsTheReceivesKeepsItsOrderThroughASwap() throws Exception {
    Link link = connect();
    int count = 200;
    List<CompletableFuture<Void>> sends = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      sends.add(link.client().sendAsync(message(4000 + i), PATIENCE));
    }
    for (int i = 0; i < count; i++) {
      assertEquals(message(4000 + i), link.server().receive(PATIENCE));
      if (i == count / 4) {
        manager.swap(nic.device(0), manager.device(nic.device(0)).driver());
      }
    }
    CompletableFuture.allOf(sends.toArray(CompletableFuture<?>[]::new)).get();
    assertOnTheNic(link);
  }

  @Test
  void aPeerReadsAWindow() throws Exception {
    Link link = connect();
    int size = 100_000;
    Window window = link.client().offer(ByteBuffer.allocateDirect(size).put(message(size)).flip());
    pass(link.client(), link.server(), 1); // The offer is known once a later message has come.
    Memory into = endpoint.domain().allocate(size);
    link.server().read(window.key(), 0, into, 0, size).get();
    assertEquals(message(size), into.buffer());
    assertOnTheNic(link);
  }

  @Test
  void channelsComeAndGoBesideOneThatStays() throws Exception {
    Link lasting = connect();
    for (int i = 0; i < 5; i++) {
      Link brief = connect();
      exchange(brief, 100);
      brief.client().trySend(ByteBuffer.allocate(100));
      brief.server().abort("the test is done with it");
      brief.client().abort("the test is done with it");
      exchange(lasting, 20_000);
    }
    assertOnTheNic(lasting);
  }

  @Test
  void aChannelThatDemandsNothingMovesToTheNicAndOutlivesIt() throws Exception {
    try (Endpoint easy = Endpoint.open(manager, options().build())) {
      Listener own = easy.listen(0);
      Link link = new Link(easy.connect(own.address()), own.accept(PATIENCE));
      assertEquals("tcp", link.client().device());
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(1))
          .until(
              () -> {
                exchange(link, 300_000);
                return link.client().device().equals(nic.device(0));
              });
      Shim.remove();
      await().atMost(PATIENCE).until(() -> link.client().failovers() > 0);
      exchange(link, 20_000);
    }
  }

  @Test
  void aChannelOutlivesTheRemovalOfItsNic() throws Exception {
    Link link = connect();
    exchange(link, 100);
    assertEquals(nic.device(0), link.client().device());
    Shim.remove();
    await().atMost(PATIENCE).until(() -> link.client().failovers() > 0);
    exchange(link, 20_000);
  }

  final Endpoint anotherDomain() {
    return Endpoint.open(
        manager,
        options()
            .connectTimeout(PATIENCE)
            .silenceTimeout(PATIENCE)
            .devices(nic.device(0), nic.device(1))
            .build());
  }

  /** Only encrypted channels use a NIC whose regions every peer can write. */
  private ChannelOptions.Builder options() {
    ChannelOptions.Builder options = ChannelOptions.builder().timeout(PATIENCE);
    return nic == Nic.ERDMA ? options.secret("the secret of the test") : options;
  }

  final Link connect() throws InterruptedException {
    return new Link(endpoint.connect(listener.address()), listener.accept(PATIENCE));
  }

  final void assertOnTheNic(Link link) {
    for (Channel end : List.of(link.client(), link.server())) {
      assertEquals(nic.device(0), end.device());
      assertEquals(0, end.failovers());
    }
  }

  static void exchange(Link link, int size) throws InterruptedException {
    pass(link.client(), link.server(), size);
    pass(link.server(), link.client(), size);
  }

  private static void pass(Channel from, Channel to, int size) throws InterruptedException {
    from.send(message(size), PATIENCE);
    assertEquals(message(size), to.receive(PATIENCE));
  }

  private static ByteBuffer message(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }

  static class ConnectXInGuest extends NicChannels {
    ConnectXInGuest() {
      super(Nic.CONNECTX);
    }

    @Test
    void thirtyTwoDomainsRunOnTheNic() throws Exception {
      List<Endpoint> domains = new ArrayList<>();
      try {
        List<Link> links = new ArrayList<>();
        while (domains.size() < 32) {
          Endpoint near = anotherDomain();
          Endpoint far = anotherDomain();
          domains.addAll(List.of(near, far));
          Listener own = far.listen(0);
          links.add(new Link(near.connect(own.address()), own.accept(PATIENCE)));
        }
        // All their large messages together need more than is left, so idle buffers must make way.
        for (Link link : links) {
          exchange(link, 100);
          exchange(link, 100_000);
        }
        links.forEach(this::assertOnTheNic);
        System.out.println("32 domains pin " + Shim.pinnedBytes() / 1024 + " KiB");
      } finally {
        domains.forEach(Endpoint::close);
      }
    }

    @Test
    void aHundredChannelsRunOnTheNic() throws Exception {
      List<Link> links = new ArrayList<>();
      while (links.size() < 100) {
        links.add(connect());
      }
      for (Link link : links) {
        exchange(link, 100);
      }
      exchange(links.get(0), 20_000);
      links.forEach(this::assertOnTheNic);
      System.out.println("both ends of 100 channels pin " + Shim.pinnedBytes() / 1024 + " KiB");
    }
  }

  static class InfiniBandInGuest extends NicChannels {
    InfiniBandInGuest() {
      super(Nic.CONNECTX_INFINIBAND);
    }
  }

  static class IrdmaInGuest extends NicChannels {
    IrdmaInGuest() {
      super(Nic.IRDMA);
    }
  }

  static class BnxtInGuest extends NicChannels {
    BnxtInGuest() {
      super(Nic.BNXT_RE);
    }
  }

  static class ManaInGuest extends NicChannels {
    ManaInGuest() {
      super(Nic.MANA);
    }
  }

  static class HnsInGuest extends NicChannels {
    HnsInGuest() {
      super(Nic.HNS);
    }
  }

  static class ErdmaInGuest extends NicChannels {
    ErdmaInGuest() {
      super(Nic.ERDMA);
    }
  }
}
