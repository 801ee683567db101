package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.conformance.End.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.hotverbs.conformance.End;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.kernel.Program;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RdmaException.Kind;
import org.hotverbs.rdma.RejectedException;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.cm.Connection;
import org.hotverbs.rdma.cm.ConnectionListener;
import org.hotverbs.rdma.cm.ConnectionManager;
import org.hotverbs.rdma.cm.ConnectionRequest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * RDMA CM on the kernel's devices: we listen on rxe0, and the client is on rxe1 unless it is ours
 * alone.
 */
class RdmaCmInGuest {
  private static final ConnectOptions PATIENT = End.patient().build();
  private static final byte[] NONE = {};

  private final DeviceManager manager = Managers.with(new RxeDriver(), new VerbsDriver());
  private final ExecutorService background = Executors.newCachedThreadPool();
  private final End server = End.open(manager.device("rxe0"), Rping.MEMORY);
  private final End client = End.open(manager.device("rxe1"), Rping.MEMORY);
  private final ConnectionListener listener = listen(server, "10.77.0.1", 1);

  private record Link(Connection accepted, Connection dialled) {}

  @AfterEach
  void stop() {
    background.shutdownNow();
    manager.close();
  }

  @Test
  void ourClientCompletesAgainstRpingThroughSwaps() throws Exception {
    try (Program rping = Rping.server(7174)) {
      Connection connection =
          server
              .context()
              .connectionManager()
              .connect(
                  server.queuePair(),
                  new InetSocketAddress("10.77.0.2", 7174),
                  NONE,
                  PATIENT,
                  PATIENCE);
      for (int ping = 0; ping < 10; ping++) {
        Rping.ping(server, "ping " + ping);
        manager.swap("rxe0", ping % 2 == 0 ? "verbs" : "rxe");
      }
      connection.close();
      assertTrue(rping.succeed(PATIENCE).contains("server ping data: ping 9x"), rping::toString);
    }
  }

  @Test
  void rpingCompletesAgainstOurServerThroughSwaps() throws Exception {
    manager.swap("rxe0", "verbs");
    try (Program rping = Rping.client(listener.address().getPort(), 10)) {
      ConnectionRequest request = listener.next(PATIENCE).orElseThrow();
      manager.swap("rxe0", "rxe");
      Rping.expectNote(server);
      Connection connection = request.accept(server.queuePair(), NONE, PATIENT, PATIENCE);
      for (int ping = 0; ping < 10; ping++) {
        manager.swap("rxe0", ping % 2 == 0 ? "verbs" : "rxe");
        Rping.pong(server);
      }
      assertEquals(Optional.of("the peer disconnected"), connection.awaitEnd(PATIENCE));
      assertTrue(rping.succeed(PATIENCE).contains("ping data: rdma-ping-9:"), rping::toString);
    }
  }

  @Test
  void privateDataGoesBothWaysAndADisconnectFlushesThePeer() throws Exception {
    byte[] question = client.fill(0, ConnectionManager.MAX_REQUEST_DATA);
    byte[] answer = server.fill(0, ConnectionManager.MAX_ACCEPT_DATA);
    Future<Connection> dialled = dial(client, listener, question);
    ConnectionRequest request = listener.next(PATIENCE).orElseThrow();
    assertArrayEquals(question, request.privateData());
    server.receive(7, 0, 8);
    Connection accepted = request.accept(server.queuePair(), answer, PATIENT, PATIENCE);
    request.close();
    assertArrayEquals(answer, dialled.get().privateData());
    assertEquals(
        List.of(dialled.get().localAddress(), listener.address()),
        List.of(accepted.peerAddress(), accepted.localAddress()));
    assertEquals(Optional.empty(), accepted.awaitEnd(Duration.ofMillis(10)));
    assertFails(Kind.WRONG_STATE, "accepted already", () -> request.reject(NONE));

    client.queuePair().reset();
    server.expect(7, Status.FLUSHED);
    assertEquals(Optional.of("the peer disconnected"), accepted.awaitEnd(PATIENCE));
    assertEquals(Optional.of("the queue pair was reset"), dialled.get().awaitEnd(PATIENCE));
    assertEquals(
        List.of(true, false), List.of(accepted.isEndedByPeer(), dialled.get().isEndedByPeer()));
    server.queuePair().reset();
    link(server, client, listener);
    exchange(server, client);
  }

  @Test
  void refusalsSayWhyAndLeaveTheQueuePairUsable() throws Exception {
    client.receive(5, 0, 8);
    ConnectionManager cm = client.context().connectionManager();
    assertFails(
        Kind.REFUSED,
        "nobody listens",
        () -> cm.connect(client.queuePair(), new InetSocketAddress("10.77.0.1", 9), PATIENCE));

    Future<Connection> rejected = dial(client, listener, NONE);
    byte[] why = server.fill(0, ConnectionManager.MAX_REJECT_DATA);
    listener.next(PATIENCE).orElseThrow().reject(why);
    assertArrayEquals(
        why, assertInstanceOf(RejectedException.class, failureOf(rejected)).privateData());

    Future<Connection> ignored = dial(client, listener, NONE);
    listener.next(PATIENCE).orElseThrow().close();
    assertInstanceOf(RejectedException.class, failureOf(ignored));

    link(server, client, listener);
    server.post(new SendBatch().send(6, server.memory(), 0, 8));
    client.expect(5, Opcode.RECEIVE, 8);
  }

  @Test
  void aFullBacklogAndAClosedListenerReject() throws Exception {
    Future<Connection> first = dial(client, listener, NONE);
    awaitRequest();
    assertInstanceOf(
        RejectedException.class,
        failureOf(dial(End.open(manager.device("rxe1"), 8), listener, NONE)));
    assertFails(
        Kind.WRONG_STATE,
        "being connected",
        () -> client.queuePair().connect(server.queuePair().address()));
    listener.close();
    assertInstanceOf(RejectedException.class, failureOf(first));
    assertFails(Kind.CLOSED, "no longer listening", () -> listener.next(PATIENCE));
  }

  @Test
  void waitsEndOnTimeAndOnInterrupts() throws Exception {
    assertEquals(Optional.empty(), listener.next(Duration.ofMillis(10)));
    ConnectionManager cm = client.context().connectionManager();
    assertFails(
        Kind.TIMEOUT,
        "no answer",
        () -> cm.connect(client.queuePair(), listener.address(), Duration.ofMillis(300)));
    Thread.currentThread().interrupt();
    assertThrows(
        InterruptedException.class,
        () -> cm.connect(client.queuePair(), listener.address(), PATIENCE));
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, () -> listener.next(PATIENCE));
    listener.close();
    assertTrue(
        manager.resources().stream()
            .noneMatch(resource -> resource.type() == Resource.Type.CONNECTION));
    link(server, client, listen(server, "10.77.0.1", 1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0", "::"})
  void aWildcardTakesRequestsToItsPortAndRejectsThoseToAnother(String wildcard) throws Exception {
    ConnectionListener any = listen(server, wildcard, 1);
    assertTrue(any.address().getAddress().isAnyLocalAddress());
    int port = any.address().getPort();
    End stray = End.open(manager.device("rxe0"), 8);
    assertInstanceOf(
        RejectedException.class,
        failureOf(dial(stray, new InetSocketAddress("10.77.0.2", port), NONE)));

    InetSocketAddress own = new InetSocketAddress("10.77.0.1", port);
    Future<Connection> dialled = dial(client, own, NONE);
    Connection accepted =
        any.next(PATIENCE).orElseThrow().accept(server.queuePair(), NONE, PATIENT, PATIENCE);
    assertEquals(
        List.of(own, dialled.get().localAddress()),
        List.of(accepted.localAddress(), accepted.peerAddress()));
    exchange(client, server);
  }

  @Test
  void aDeleteReturnsAfterAWildcardHeardOfTheDevice() throws Exception {
    int port = listen(server, "0.0.0.0", 1).address().getPort();
    try (SpareDevice spare = new SpareDevice()) {
      spare.plugIn();
      End stray = End.open(bound("spare"), 8);
      assertInstanceOf(
          RejectedException.class,
          failureOf(dial(stray, new InetSocketAddress("10.79.0.1", port), NONE)));
      spare.unplug();
    }
  }

  @Test
  void wrongArgumentsAreRefused() {
    ConnectionManager cm = server.context().connectionManager();
    for (Executable call :
        List.<Executable>of(
            () -> cm.listen(new InetSocketAddress("10.77.0.2", 0), 1),
            () -> cm.listen(new InetSocketAddress("127.0.0.1", 0), 1),
            () -> cm.listen(InetSocketAddress.createUnresolved("nowhere", 0), 1),
            () -> cm.connect(client.queuePair(), listener.address(), PATIENCE),
            () -> cm.connect(server.queuePair(), new InetSocketAddress("::1", 9), PATIENCE),
            () ->
                cm.connect(server.queuePair(), listener.address(), new byte[57], PATIENT, PATIENCE),
            () ->
                cm.connect(
                    server.queuePair(),
                    listener.address(),
                    NONE,
                    ConnectOptions.builder().mtu(512).build(),
                    PATIENCE))) {
      assertThrows(IllegalArgumentException.class, call);
    }
    assertFails(Kind.FAILED, "a free port", () -> cm.listen(listener.address(), 1));
  }

  @Test
  void aDeleteReturnsWhileWeListenAndAreConnected() throws Exception {
    Link bystander = link(server, client, listener);
    try (SpareDevice spare = new SpareDevice()) {
      for (int round = 0; round < 3; round++) {
        spare.plugIn();
        End one = End.open(bound("spare"), 8);
        ConnectionListener doomed = listen(one, "10.79.0.1", 1);
        Link link = link(one, End.open(bound("spare"), 8), doomed);
        Future<?> waiting = background.submit(() -> doomed.next(PATIENCE));
        System.out.println(
            "with RDMA CM, rdma link delete took " + spare.unplug().toMillis() + " ms");
        assertEquals(
            Kind.DEVICE_LOST, assertInstanceOf(RdmaException.class, failureOf(waiting)).kind());
        assertTrue(
            link.accepted().awaitEnd(PATIENCE).isPresent()
                && link.dialled().awaitEnd(PATIENCE).isPresent());
        await()
            .atMost(PATIENCE)
            .until(
                () ->
                    manager.devices().stream().noneMatch(device -> device.name().equals("spare")));
      }
    }
    exchange(server, client);
    assertEquals(Optional.empty(), bystander.accepted().awaitEnd(Duration.ZERO));
  }

  @Test
  void theHostsLastDeviceCanBeDeletedAfterTheManagerHasStopped() throws Exception {
    link(server, client, listener);
    manager.close();
    for (int n = 0; n < 2; n++) {
      Program.start("rdma", "link", "delete", "rxe" + n).succeed(Duration.ofSeconds(10));
    }
    for (int n = 0; n < 2; n++) {
      Program.run("rdma link add rxe" + n + " type rxe netdev lab" + n);
    }
    try (DeviceManager next = Managers.with(new RxeDriver())) {
      End one = End.open(next.device("rxe0"), 8);
      End other = End.open(next.device("rxe1"), 8);
      link(one, other, listen(one, "10.77.0.1", 1));
      exchange(one, other);
    }
  }

  private RdmaDevice bound(String name) {
    return await()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(
            () -> manager.device(name), device -> device.info().ports().get(0).gids().size() > 1);
  }

  private void awaitRequest() {
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                manager.resources().stream()
                    .anyMatch(
                        resource ->
                            resource.type() == Resource.Type.LISTENER
                                && resource.outstanding() == 1));
  }

  private static ConnectionListener listen(End end, String host, int backlog) {
    return end.context().connectionManager().listen(new InetSocketAddress(host, 0), backlog);
  }

  private Future<Connection> dial(End from, ConnectionListener to, byte[] privateData) {
    return dial(from, to.address(), privateData);
  }

  private Future<Connection> dial(End from, InetSocketAddress to, byte[] privateData) {
    return background.submit(
        () ->
            from.context()
                .connectionManager()
                .connect(from.queuePair(), to, privateData, PATIENT, PATIENCE));
  }

  private Link link(End listening, End dialling, ConnectionListener at) throws Exception {
    Future<Connection> dialled = dial(dialling, at, NONE);
    Optional<ConnectionRequest> request = at.next(PATIENCE);
    assertTrue(request.isPresent(), () -> failureOf(dialled).toString());
    return new Link(
        request.get().accept(listening.queuePair(), NONE, PATIENT, PATIENCE), dialled.get());
  }

  private static void exchange(End from, End to) {
    to.receive(1, 0, 8);
    from.post(new SendBatch().send(2, from.memory(), 0, 8));
    from.expect(2, Opcode.SEND, 8);
    to.expect(1, Opcode.RECEIVE, 8);
  }

  private static Throwable failureOf(Future<?> future) {
    return assertThrows(ExecutionException.class, future::get).getCause();
  }

  private static void assertFails(Kind kind, String words, Executable call) {
    RdmaException failure = assertThrows(RdmaException.class, call);
    assertTrue(
        failure.kind() == kind && failure.getMessage().contains(words),
        failure.kind() + ": " + failure.getMessage());
  }
}
