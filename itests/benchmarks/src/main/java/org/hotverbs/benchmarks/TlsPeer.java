package org.hotverbs.benchmarks;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.concurrent.TimeUnit;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * What the JDK alone does with the same cipher. {@code listen KEYS SIZE} and {@code connect KEYS
 * SIZE} stream over an {@code SSLSocket}; {@code gcm SIZE} seals and opens arrays on one core.
 * Those that measure print MB/s.
 */
@SuppressWarnings("SystemOut")
public final class TlsPeer {
  static final String PASSWORD = "password";

  private static final long WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(5);
  private static final long MEASURED_NANOS = TimeUnit.SECONDS.toNanos(2);
  private static final int TAG_BITS = 128;

  private interface Work {
    void run() throws IOException, GeneralSecurityException;
  }

  private TlsPeer() {}

  public static void main(String[] arguments) throws IOException, GeneralSecurityException {
    byte[] message = new byte[Integer.parseInt(arguments[arguments.length - 1])];
    switch (arguments[0]) {
      case "listen" -> listen(context(arguments[1]), message);
      case "connect" -> connect(context(arguments[1]), message);
      default -> sealAndOpen(message);
    }
  }

  private static void listen(SSLContext context, byte[] message) throws IOException {
    try (ServerSocket listener =
        context
            .getServerSocketFactory()
            .createServerSocket(Runner.PORT, 1, InetAddress.getByName(TwoHosts.FAR_ADDRESS))) {
      System.out.println("listening");
      try (Socket socket = listener.accept()) {
        while (socket.getInputStream().readNBytes(message, 0, message.length) > 0) {}
      }
    }
  }

  private static void connect(SSLContext context, byte[] message)
      throws IOException, GeneralSecurityException {
    try (Socket socket =
        context.getSocketFactory().createSocket(TwoHosts.FAR_ADDRESS, Runner.PORT)) {
      socket.setTcpNoDelay(true);
      System.out.println(rate(message.length, () -> socket.getOutputStream().write(message)));
    }
  }

  /** A channel's two ends work side by side, so the slower of the two is its bound. */
  private static void sealAndOpen(byte[] message) throws IOException, GeneralSecurityException {
    SecretKeySpec key = new SecretKeySpec(new byte[32], "AES");
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    ByteBuffer nonce = ByteBuffer.allocate(12);
    byte[] sealed = new byte[message.length + TAG_BITS / Byte.SIZE];
    double sealing =
        rate(
            message.length,
            () -> {
              cipher.init(
                  Cipher.ENCRYPT_MODE,
                  key,
                  new GCMParameterSpec(TAG_BITS, nonce.putLong(0, nonce.getLong(0) + 1).array()));
              cipher.doFinal(message, 0, message.length, sealed);
            });
    double opening =
        rate(
            message.length,
            () -> {
              cipher.init(Cipher.DECRYPT_MODE, key, new GCMParameterSpec(TAG_BITS, nonce.array()));
              cipher.doFinal(sealed, 0, sealed.length, message);
            });
    System.out.println(Math.min(sealing, opening));
  }

  private static double rate(int bytes, Work work) throws IOException, GeneralSecurityException {
    repeat(work, WARM_UP_NANOS);
    return repeat(work, MEASURED_NANOS) * bytes / (1 << 20);
  }

  /** Returns how often it ran in a second. */
  private static double repeat(Work work, long nanos) throws IOException, GeneralSecurityException {
    long start = System.nanoTime();
    long count = 0;
    for (; System.nanoTime() - start < nanos; count++) {
      work.run();
    }
    return count * 1e9 / (System.nanoTime() - start);
  }

  private static SSLContext context(String keys) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(Path.of(keys).toFile(), PASSWORD.toCharArray());
    KeyManagerFactory own = KeyManagerFactory.getInstance("SunX509");
    own.init(store, PASSWORD.toCharArray());
    TrustManagerFactory trusted = TrustManagerFactory.getInstance("SunX509");
    trusted.init(store);
    SSLContext context = SSLContext.getInstance("TLSv1.3");
    context.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
    return context;
  }
}
