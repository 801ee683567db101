package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.conformance.End.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.hotverbs.conformance.End;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.kernel.Program;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.Receiver;
import org.hotverbs.transfer.Sender;
import org.hotverbs.transfer.TransferOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** File transfer from rxe1 to rxe0, in both protocols, onto a disk that can fill up. */
class TransferInGuest {
  private static final InetSocketAddress ANY_PORT = new InetSocketAddress("10.77.0.1", 0);

  private final DeviceManager manager = Managers.with(new RxeDriver(), new VerbsDriver());
  private final ExecutorService background = Executors.newCachedThreadPool();
  private Path from;
  private Path disk;

  @BeforeEach
  void mount(@TempDir Path root) throws IOException {
    from = root;
    disk = Files.createDirectory(root.resolve("disk"));
    Program.run("mount -t tmpfs -o size=4m none " + disk);
  }

  @AfterEach
  void stop() {
    background.shutdownNow();
    manager.close();
    // It is refused if a transfer has left a file open.
    Program.run("umount " + disk);
  }

  @Test
  void plainFilesArriveByNumberThroughASwap() throws Exception {
    List<Path> files = List.of(write(2_000_001), write(0), write(4096), write(65_536));
    FutureTask<?> swap = new FutureTask<>(() -> manager.swap("rxe0", "verbs"));
    assertEquals(
        1, transfer(() -> TransferOptions.plain().progress(unused -> swap.run()), files).skipped());
    swap.get();
    assertEquals(List.of("rx_0", "rx_2", "rx_3"), names());
    for (int number : List.of(0, 2, 3)) {
      assertEquals(-1, Files.mismatch(files.get(number), disk.resolve("rx_" + number)));
    }

    assertBothFail(TransferOptions::plain, write(7), "did not take all", "--overwrite");
    transfer(() -> TransferOptions.plain().overwrite(true), List.of(write(7)));
    assertEquals(7, Files.size(disk.resolve("rx_0")));
  }

  @Test
  void aFullDiskFailsBothSidesOfAPlainTransfer() throws Exception {
    assertBothFail(TransferOptions::plain, write(5_000_000), "did not take all", "No space left");
    assertEquals(List.of(), names());
  }

  @Test
  void aPlainSenderNamesTheReceiverThatLeftBetweenTwoRequests() throws Exception {
    CompletableFuture<DeviceEvent> noticed = new CompletableFuture<>();
    manager.subscribe(
        event -> {
          if (event.kind() == DeviceEvent.Kind.QUEUE_FAILED && event.device().equals("rxe1")) {
            noticed.complete(event);
          }
        });
    Receiver receiver = listen(TransferOptions.plain());
    Future<Progress> received = background.submit(receiver::receive);
    // The notice of the empty file comes after connecting, and before the first request.
    TransferOptions.Builder options =
        TransferOptions.plain()
            .notices(
                unused -> {
                  receiver.close();
                  await().atMost(PATIENCE).until(noticed::isDone);
                });
    List<Path> files = List.of(write(0), write(7));
    assertSays(
        "did not take all", assertThrows(IOException.class, () -> send(receiver, options, files)));
    await().atMost(PATIENCE).until(received::isDone);
  }

  @Test
  void aFullDiskFailsBothSidesAndTheRestFollowsOnceThereIsRoom() throws Exception {
    Path file = write(6_000_000);
    assertBothFail(() -> TransferOptions.withToken("t"), file, "No space left", "No space left");
    assertEquals(List.of(".hotverbs-partial"), names());
    Program.run("mount -o remount,size=8m " + disk);
    assertTrue(
        transfer(() -> TransferOptions.withToken("t"), List.of(file)).transferredBytes()
            < 2_000_000);
    assertEquals(-1, Files.mismatch(file, disk.resolve(file.getFileName())));
  }

  @Test
  void aPlainRequestWithNoSegmentsEndsTheConnection() throws Exception {
    try (Receiver receiver = listen(TransferOptions.plain())) {
      Future<Progress> received = background.submit(receiver::receive);
      End peer = End.open(manager.device("rxe1"), 392);
      org.hotverbs.rdma.cm.Connection connection =
          peer.context()
              .connectionManager()
              .connect(peer.queuePair(), receiver.address(), PATIENCE);
      peer.post(new SendBatch().send(1, peer.memory(), 0, 392));
      assertSays("segments=0", assertThrows(ExecutionException.class, received::get));
      assertEquals(Optional.of("the peer disconnected"), connection.awaitEnd(PATIENCE));
    }
    assertEquals(List.of(), names());
  }

  private Progress transfer(Supplier<TransferOptions.Builder> options, List<Path> files)
      throws Exception {
    try (Receiver receiver = listen(options.get())) {
      Future<Progress> received = background.submit(receiver::receive);
      Progress sent = send(receiver, options.get(), files);
      assertEquals(sent.bytes(), received.get().bytes());
      return sent;
    }
  }

  private void assertBothFail(
      Supplier<TransferOptions.Builder> options, Path file, String atSender, String atReceiver)
      throws Exception {
    try (Receiver receiver = listen(options.get())) {
      Future<Progress> received = background.submit(receiver::receive);
      assertSays(
          atSender,
          assertThrows(IOException.class, () -> send(receiver, options.get(), List.of(file))));
      assertSays(atReceiver, assertThrows(ExecutionException.class, received::get));
    }
  }

  private Receiver listen(TransferOptions.Builder options) throws IOException {
    return Receiver.listen(
        manager, ANY_PORT, disk, options.device("rxe0").timeout(PATIENCE).build());
  }

  private Progress send(Receiver to, TransferOptions.Builder options, List<Path> files)
      throws Exception {
    return Sender.send(
        manager, to.address(), files, options.device("rxe1").timeout(PATIENCE).build());
  }

  private Path write(int length) throws IOException {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return Files.write(from.resolve("file" + length), bytes);
  }

  private List<String> names() {
    return Program.run("ls -A " + disk).lines().toList();
  }

  private static void assertSays(String words, Throwable failure) {
    if (!failure.getMessage().contains(words)) {
      throw new AssertionError("expected: " + words, failure);
    }
  }
}
