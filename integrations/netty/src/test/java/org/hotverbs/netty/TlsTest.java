package org.hotverbs.netty;

import static org.hotverbs.netty.Rig.done;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.channel.Channel;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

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
}
