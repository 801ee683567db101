package org.hotverbs.netty;

import static org.hotverbs.netty.Rig.done;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.DefaultFileRegion;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class TlsTest {
  @RegisterExtension static final Rig RIG = new Rig();

  private static final char[] PASSWORD = "for-tests".toCharArray();

  private static SslContext serverTls;
  private static SslContext clientTls;

  @BeforeAll
  static void makeKey(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("key.p12");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost"));
    command.addAll(List.of("-ext", "SAN=ip:127.0.0.1", "-storepass", new String(PASSWORD)));
    command.addAll(List.of("-keystore", file.toString()));
    assertEquals(0, new ProcessBuilder(command).start().waitFor());
    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, PASSWORD);
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    serverTls =
        SslContextBuilder.forServer(keys)
            .sslProvider(SslProvider.JDK)
            .trustManager(trust)
            .clientAuth(ClientAuth.REQUIRE)
            .build();
    clientTls =
        SslContextBuilder.forClient()
            .sslProvider(SslProvider.JDK)
            .keyManager(keys)
            .trustManager(trust)
            .build();
  }

  @ParameterizedTest
  @EnumSource
  void mutualTlsRunsAboveTheTransportAndClosesCleanly(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Channel client = pair.client().channel();
    Channel server = pair.server().channel();
    SslHandler accepting = serverTls.newHandler(server.alloc());
    Rig.addFirst(server, accepting);
    SslHandler dialling = clientTls.newHandler(client.alloc(), "127.0.0.1", 0);
    Rig.addFirst(client, dialling);
    done(dialling.handshakeFuture());
    done(accepting.handshakeFuture());
    assertEquals("CN=localhost", accepting.engine().getSession().getPeerPrincipal().getName());
    pair.assertCarries(600_000);

    done(client.close());
    done(accepting.sslCloseFuture());
    pair.server().awaitClosed();
    assertEquals(List.of(), pair.server().failures);
  }

  /** An {@code SslHandler} takes no file regions, so even seeds have those, and odd ones TLS. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void seededMovesAmongFileRegionsTlsAndHalfClosesLoseNothing(int seed, @TempDir Path folder)
      throws Exception {
    Random random = new Random(seed);
    boolean tls = seed % 2 == 1;
    byte[] content = Rig.bytes(300_000);
    File file = Files.write(folder.resolve("content"), content).toFile();
    Rig.Pair pair = RIG.pair(Carrier.HOTVERBS_ON_NIO);
    List<Peer> ends = List.of(pair.client(), pair.server());
    if (tls) {
      Rig.addFirst(pair.server().channel(), serverTls.newHandler(pair.server().channel().alloc()));
      Rig.addFirst(
          pair.client().channel(),
          clientTls.newHandler(pair.client().channel().alloc(), "127.0.0.1", 0));
    }
    ends.forEach(end -> end.channel().config().setAllowHalfClosure(true));

    for (int stays = 0; stays < 3; ) {
      int[] lengths = random.ints(2, 1, content.length).toArray();
      ChannelFuture[] writes = new ChannelFuture[2];
      for (int i = 0; i < 2; i++) {
        writes[i] =
            tls || random.nextBoolean()
                ? ends.get(i).send(Arrays.copyOf(content, lengths[i]))
                : ends.get(i).channel().writeAndFlush(new DefaultFileRegion(file, 0, lengths[i]));
      }
      int chosen = random.nextInt(2);
      Peer end = ends.get(chosen);
      boolean returns = random.nextInt(8) == 0 && end.usesHotverbs();
      if (returns && ++stays == 3) {
        done(writes[chosen]);
        done(end.channel().shutdownOutput());
      } else if (returns) {
        // A new registration brings a connection back to TCP.
        done(end.channel().deregister());
        done(end.channel().eventLoop().register(end.channel()));
      }
      for (int i = 0; i < 2; i++) {
        assertArrayEquals(Arrays.copyOf(content, lengths[i]), ends.get(1 - i).take(lengths[i]));
      }
    }
    Rig.until(() -> ends.stream().anyMatch(end -> end.channel().isInputShutdown()));
  }
}
