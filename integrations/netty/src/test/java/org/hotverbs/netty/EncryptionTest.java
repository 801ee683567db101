package org.hotverbs.netty;

import static org.hotverbs.netty.HotverbsChannelOption.ENCRYPTION;
import static org.hotverbs.netty.HotverbsChannelOption.FABRIC;
import static org.hotverbs.netty.HotverbsChannelOption.SECRET;
import static org.hotverbs.netty.Rig.assertMentions;
import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.failure;
import static org.hotverbs.netty.Rig.settle;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.DefaultFileRegion;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class EncryptionTest {
  @RegisterExtension static final Rig RIG = new Rig();

  private static final byte[] PLAINTEXT =
      "CARD-4111".repeat(20).getBytes(StandardCharsets.US_ASCII);

  private static ServerBootstrap server() {
    return RIG.server(LoopKind.NIO).option(SECRET, "blue");
  }

  private static Bootstrap client(boolean moves) {
    return RIG.client(LoopKind.NIO)
        .option(SECRET, "blue")
        .option(FABRIC, moves ? Rig.ALWAYS : Rig.NEVER);
  }

  /**
   * Returns the address of a relay for one connection, which lets a test see and change what the
   * client sends.
   */
  private static SocketAddress relayTo(Channel server, Consumer<byte[]> tap) throws IOException {
    ServerSocket entrance = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    InetSocketAddress target = (InetSocketAddress) server.localAddress();
    inBackground(
        () -> {
          try (entrance;
              Socket near = entrance.accept();
              Socket far = new Socket(target.getAddress(), target.getPort())) {
            inBackground(() -> far.getInputStream().transferTo(near.getOutputStream()));
            byte[] buffer = new byte[65_536];
            for (int count; (count = near.getInputStream().read(buffer)) > 0; ) {
              byte[] bytes = Arrays.copyOf(buffer, count);
              tap.accept(bytes);
              far.getOutputStream().write(bytes);
            }
            return null;
          }
        });
    return entrance.getLocalSocketAddress();
  }

  private static void inBackground(Callable<?> work) {
    new Thread(new FutureTask<>(work)).start();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theBytesAreReadableOnlyWithEncryptionOff(boolean encryption) throws Exception {
    ByteArrayOutputStream capture = new ByteArrayOutputStream();
    SocketAddress relay =
        relayTo(bind(server().option(ENCRYPTION, encryption)), capture::writeBytes);
    Rig.Pair pair = RIG.pair(client(false).option(ENCRYPTION, encryption), relay);
    pair.client().send(PLAINTEXT);
    assertArrayEquals(PLAINTEXT, pair.server().take(PLAINTEXT.length));
    assertEquals(!encryption, capture.toString(StandardCharsets.ISO_8859_1).contains("CARD-4111"));
    assertEquals(encryption, pair.server().status().encrypted());
  }

  @Test
  void aServerThatIsToEncryptDoesNotListenWithoutItsSecret() {
    assertMentions(
        "needs a SECRET",
        failure(server().option(SECRET, null).option(ENCRYPTION, true).bind(Rig.ANY_PORT)));
  }

  @Test
  void aFlippedBitEndsTheConnectionAndDeliversNothing() throws Exception {
    AtomicBoolean flips = new AtomicBoolean();
    Rig.Pair pair =
        RIG.pair(
            client(false),
            relayTo(
                bind(server()), bytes -> bytes[bytes.length - 1] ^= (byte) (flips.get() ? 1 : 0)));
    flips.set(true);
    pair.client().send(PLAINTEXT);
    pair.server().awaitClosed();
    assertMentions("changed, repeated or forged", pair.server().failures.get(0));
    assertEquals(0, pair.server().waiting());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void neitherEndIsTalkedDown(boolean atClient) {
    SocketAddress address = bind(server().option(ENCRYPTION, !atClient)).localAddress();
    assertMentions(
        atClient ? "the peer does not encrypt" : "the peer encrypts",
        failure(client(false).option(ENCRYPTION, atClient).connect(address)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void allThatWasWrittenReachesALateReaderWithAFileAmongIt(boolean moves, @TempDir Path folder)
      throws Exception {
    Rig.Pair pair = RIG.pair(client(moves), server());
    assertEquals(moves, pair.client().usesHotverbs());
    pair.assertCarries(1 << 20);
    ByteArrayOutputStream expected = new ByteArrayOutputStream();
    pair.server().stopReading();
    for (int length : new int[] {1, 16_384, 16_385, 70_000, 9_000_000, 3}) {
      expected.writeBytes(bytes(length));
      pair.client().send(bytes(length));
    }
    expected.writeBytes(bytes(300_000));
    File file = Files.write(folder.resolve("file"), bytes(300_000)).toFile();
    ChannelFuture last =
        pair.client().channel().writeAndFlush(new DefaultFileRegion(file, 0, 300_000));
    last.addListener(ChannelFutureListener.CLOSE);
    settle(pair.client().channel());
    assertFalse(last.isDone());
    pair.server().channel().config().setAutoRead(true);
    pair.server().awaitClosed();
    assertEquals(List.of(), pair.server().failures);
    assertArrayEquals(expected.toByteArray(), pair.server().take(expected.size()));
  }
}
