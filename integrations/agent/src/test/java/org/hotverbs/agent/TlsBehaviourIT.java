package org.hotverbs.agent;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsBehaviourIT {
  @Test
  void anSslSocketCarriesItsBytesAndItsEnd(@TempDir Path folder) throws Exception {
    char[] password = "example".toCharArray();
    Path file = folder.resolve("keys.p12");
    Process keytool =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/keytool",
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=localhost",
                "-storepass",
                "example",
                "-keystore",
                file.toString())
            .start();
    assertEquals(0, keytool.waitFor());
    KeyStore store = KeyStore.getInstance(file.toFile(), password);
    var keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, password);
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);

    byte[] sent = BlockingBehaviourIT.noise(1 << 20);
    try (ServerSocket listener =
            tls.getServerSocketFactory()
                .createServerSocket(0, 5, InetAddress.getLoopbackAddress());
        Socket client =
            tls.getSocketFactory()
                .createSocket(listener.getInetAddress(), listener.getLocalPort());
        Socket server = listener.accept()) {
      Task.start(listener::accept);
      var read = Task.start(() -> server.getInputStream().readAllBytes());
      client.getOutputStream().write(sent, 0, 1);
      Pair.awaitMove(client.getLocalPort());
      client.getOutputStream().write(sent, 1, sent.length - 1);
      client.shutdownOutput();
      assertArrayEquals(sent, read.get());
    }
  }
}
