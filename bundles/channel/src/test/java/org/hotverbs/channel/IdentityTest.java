package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Principal;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import javax.security.auth.x500.X500Principal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IdentityTest extends Hosts {
  private final AtomicReference<SSLContext> atClient = new AtomicReference<>();
  private final AtomicReference<SSLContext> atListener = new AtomicReference<>();

  @Override
  String upgrade() {
    return "never";
  }

  private void open(String clientKey, String listenerKey, boolean mutual) throws Exception {
    atClient.set(Certificates.context(clientKey));
    atListener.set(Certificates.context(listenerKey));
    open(
        options().sslContext(atClient::get),
        options().sslContext(atListener::get).requireClientCertificate(mutual));
  }

  private void connect(int port) throws InterruptedException {
    client = clients.connect("localhost", port);
    server = listener.accept(SOON);
  }

  private static Optional<Principal> named(String name) {
    return Optional.of(new X500Principal("CN=" + name));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eachEndSeesWhomItHasCheckedAndTheListenerBeforeItAccepts(boolean mutual) throws Exception {
    open("alice", "server", mutual);
    CompletableFuture<ConnectRequest> request = new CompletableFuture<>();
    listener = servers.listen(ANY_PORT, request::complete, null);
    CompletableFuture<Channel> dialling =
        clients.connectAsync("localhost", listener.address().getPort());
    Optional<Principal> expected = mutual ? named("alice") : Optional.empty();
    assertEquals(expected, request.get().peerPrincipal());
    server = request.get().accept(servers).get();
    client = dialling.get();
    assertEquals(expected, server.peerPrincipal());
    assertEquals(named("server"), client.peerPrincipal());
    assertTrue(client.status().encrypted());
  }

  @ParameterizedTest
  @CsvSource({
    "alice, stranger, localhost, certif",
    "alice, expired, localhost, NotAfter",
    "alice, server, 127.0.0.1, No subject alternative names matching",
    "expired, server, localhost, alert",
    "stranger, server, localhost, alert",
    ", server, localhost, alert"
  })
  void aWrongCertificateIsRefusedAndBothEndsSayWhy(
      String clientKey, String listenerKey, String host, String words) throws Exception {
    open(clientKey, listenerKey, true);
    listener = servers.listen(0);
    try (Warnings warnings = new Warnings()) {
      assertFails(UNAVAILABLE, words, () -> clients.connect(host, listener.address().getPort()));
      await().until(() -> warnings.lines.toString().contains("the TLS handshake failed"));
    }
    assertFails(TIMEOUT, "", () -> listener.accept(BRIEFLY));
  }

  @Test
  void theCheckOfTheNameCanBeTurnedOffAndASecretStillApplies() throws Exception {
    open(
        options().sslContext(Certificates.context(null)).checkHostName(false).secret("one"),
        options().sslContext(Certificates.context("server")).secret("one"));
    connect();
    assertEquals(named("server"), client.peerPrincipal());
    try (Endpoint other =
        Endpoint.open(clientHost, options().sslContext(Certificates.context(null)).build())) {
      assertFails(
          UNAVAILABLE,
          "asks for a secret",
          () -> other.connect("localhost", listener.address().getPort()));
    }
  }

  @Test
  void aRenewedCertificateServesNewConnectionsAndResumes() throws Exception {
    open("alice", "expired", true);
    Relay relay = throughRelay();
    assertFails(UNAVAILABLE, "NotAfter", () -> connect(relay.port()));
    atListener.set(Certificates.context("server"));
    connect(relay.port());
    atListener.set(Certificates.context("renewed"));
    relay.reset();
    client.send(message(1, 5), SOON);
    assertEquals(message(1, 5), server.receive(SOON));
    await().until(() -> client.failovers() == 1);
  }

  @ParameterizedTest
  @CsvSource({"true, opened under another identity", "false, the listener is now CN=alice"})
  void aResumeUnderAnotherIdentityIsRefused(boolean clientChanges, String words) throws Exception {
    open("server", "server", true);
    Relay relay = throughRelay();
    connect(relay.port());
    (clientChanges ? atClient : atListener).set(Certificates.context("alice"));
    relay.reset();
    await().until(() -> client.state() != Channel.State.OPEN);
    assertFails(QUEUE_FAILED, words, () -> client.receive(SOON));
    assertFails(QUEUE_FAILED, "", () -> server.receive(SOON));
  }

  @Test
  void aSupplierThatFailsFailsOnlyItsConnection() throws Exception {
    open("alice", "server", false);
    listener = servers.listen(0);
    SSLContext good = atClient.getAndSet(null);
    assertFails(UNAVAILABLE, "returned null", () -> connect(listener.address().getPort()));
    atClient.set(good);
    connect(listener.address().getPort());
  }

  @Test
  void optionsThatWouldVouchForNothingAreRefused() throws Exception {
    ChannelOptions.Builder clear = options().sslContext(SSLContext.getDefault()).encryption(false);
    assertThrows(IllegalArgumentException.class, clear::build);
    assertThrows(IllegalArgumentException.class, options().encryption(true)::build);
    assertThrows(IllegalArgumentException.class, options().requireClientCertificate(true)::build);
  }

  @Test
  void opensslCompletesTheHandshakeAndGetsTheGreeting(@TempDir Path folder) throws Exception {
    assumeTrue(
        Boolean.getBoolean("hotverbs.tiers.required") || Files.exists(Path.of("/usr/bin/openssl")),
        "install openssl");
    open(null, "server", false);
    listener = servers.listen(0);
    Path authority =
        Files.writeString(
            folder.resolve("authority.pem"),
            "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder()
                    .encodeToString(Certificates.certificate("authority").getEncoded())
                + "\n-----END CERTIFICATE-----\n");
    Path output = folder.resolve("output");
    Process openssl =
        new ProcessBuilder(
                "openssl",
                "s_client",
                "-connect",
                "127.0.0.1:" + listener.address().getPort(),
                "-CAfile",
                authority.toString(),
                "-verify_hostname",
                "localhost",
                "-verify_return_error")
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      await()
          .atMost(SOON)
          .untilAsserted(
              () -> {
                String text = Files.readString(output, StandardCharsets.ISO_8859_1);
                assertTrue(
                    text.contains("TLSv1.3")
                        && text.contains("Verification: OK")
                        && text.contains("HVCH"),
                    text);
              });
    } finally {
      openssl.destroy();
    }
  }
}
