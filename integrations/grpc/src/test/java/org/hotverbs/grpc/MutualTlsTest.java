package org.hotverbs.grpc;

import static org.hotverbs.grpc.EchoService.echo;
import static org.hotverbs.grpc.EchoService.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerCredentials;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** gRPC's own TLS credentials, on builders that the settings have moved. */
class MutualTlsTest {
  private static final String PASSWORD = "generated";

  private static Identity server;
  private static Identity client;

  @RegisterExtension final Rig rig = new Rig();

  private volatile SSLSession session;
  private int port;

  /** A new self-signed certificate: its keys, and what trusts it alone. */
  private record Identity(KeyManager keys, TrustManager trust) {
    static Identity generate(Path folder, String name) throws Exception {
      Path file = folder.resolve(name + ".p12");
      Process keytool =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                  "-genkeypair",
                  "-keyalg",
                  "EC",
                  "-dname",
                  "CN=" + name,
                  "-ext",
                  "san=ip:" + Rig.HOST,
                  "-storepass",
                  PASSWORD,
                  "-keystore",
                  file.toString())
              .redirectErrorStream(true)
              .start();
      String output = keytool.inputReader().lines().toList().toString();
      assertEquals(0, keytool.waitFor(), output);
      KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
      KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
      keys.init(store, PASSWORD.toCharArray());
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      return new Identity(keys.getKeyManagers()[0], trust.getTrustManagers()[0]);
    }
  }

  @BeforeAll
  static void generateKeys(@TempDir Path folder) throws Exception {
    server = Identity.generate(folder, "server");
    client = Identity.generate(folder, "client");
  }

  @BeforeEach
  void startServer() throws Exception {
    rig.set(Selection.PORTS, "0");
    rig.set(Selection.TARGETS, Rig.HOST);
    ServerCredentials credentials =
        TlsServerCredentials.newBuilder()
            .keyManager(server.keys())
            .trustManager(client.trust())
            .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
            .build();
    ServerInterceptor noteSession =
        new ServerInterceptor() {
          @Override
          public <Q, R> ServerCall.Listener<Q> interceptCall(
              ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
            session = call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION);
            return next.startCall(call, headers);
          }
        };
    port =
        rig.start(
                Loopback.only(Grpc.newServerBuilderForPort(0, credentials)).intercept(noteSession),
                EchoService.unary())
            .getPort();
  }

  @Test
  void theServerKnowsItsClientByItsCertificate() throws Exception {
    ManagedChannel channel = open(trusting(server).keyManager(client.keys()));
    assertArrayEquals(message(1, 1 << 20), echo(channel, message(1, 1 << 20)));
    assertEquals("CN=client", session.getPeerPrincipal().getName());
    Rig.assertConnectionsOnHotverbs(1);
  }

  @Test
  void aClientWithNoCertificateIsRefused() {
    refusal(open(trusting(server)));
  }

  @Test
  void aServerThatIsNotTrustedGetsNoCall() {
    String story = refusal(open(trusting(client).keyManager(client.keys())));
    assertTrue(story.contains("SSLHandshakeException"), story);
  }

  private String refusal(ManagedChannel channel) {
    StatusRuntimeException failure =
        assertThrows(StatusRuntimeException.class, () -> echo(channel, new byte[1]));
    assertEquals(Status.Code.UNAVAILABLE, failure.getStatus().getCode(), Rig.story(failure));
    assertNull(session);
    return Rig.story(failure);
  }

  private static TlsChannelCredentials.Builder trusting(Identity peer) {
    return TlsChannelCredentials.newBuilder().trustManager(peer.trust());
  }

  private ManagedChannel open(TlsChannelCredentials.Builder credentials) {
    return rig.open(Grpc.newChannelBuilderForAddress(Rig.HOST, port, credentials.build()));
  }
}
