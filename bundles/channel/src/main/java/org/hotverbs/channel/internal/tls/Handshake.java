package org.hotverbs.channel.internal.tls;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.Objects;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.wire.Frames;
import org.jspecify.annotations.Nullable;

/**
 * One end's TLS handshake, on bytes that its owner carries. {@link #advance} computes for some
 * milliseconds, and calls the application's key and trust managers. One thread uses it at a time.
 */
public final class Handshake {
  static final String PROTOCOL = "TLSv1.3";

  /** Room for the longest record, sealed or open. */
  public static final int RECORD_BYTES = 17 << 10;

  private static final byte ALERT = 21;
  private static final byte HANDSHAKE = 22;

  /**
   * With no port the JDK resumes no earlier session, so each handshake checks today's certificate.
   */
  private static final int NO_PORT = -1;

  private final ChannelOptions options;

  /** The listener's name as it was dialled, or null at the listener. */
  private final @Nullable String host;

  private @Nullable SSLEngine engine;
  private @Nullable Encryption result;
  private @Nullable SSLException failure;

  private Handshake(ChannelOptions options, @Nullable String host) {
    if (!options.encrypted()) {
      throw new IllegalArgumentException("nothing would vouch for the peer");
    }
    this.options = options;
    this.host = host;
  }

  public static Handshake ofClient(ChannelOptions options, String host) {
    return new Handshake(options, host);
  }

  public static Handshake ofListener(ChannelOptions options) {
    return new Handshake(options, null);
  }

  /** Returns whether a peer's first byte starts a TLS record. */
  public static boolean startsRecord(byte first) {
    return first == HANDSHAKE || first == ALERT;
  }

  public boolean isClient() {
    return host != null;
  }

  /** Returns null until the handshake has succeeded. */
  public @Nullable Encryption result() {
    return result;
  }

  public @Nullable SSLException failure() {
    return failure;
  }

  /**
   * Takes the whole records that belong to the handshake, and returns the bytes to send. After a
   * failure those tell the peer why.
   */
  public ByteBuffer advance(ByteBuffer received) {
    ByteArrayOutputStream answer = new ByteArrayOutputStream();
    ByteBuffer scratch = ByteBuffer.allocate(RECORD_BYTES);
    try {
      if (engine == null) {
        engine = newEngine();
        engine.beginHandshake();
      }
      while (step(engine, received, scratch.clear(), answer)) {}
    } catch (SSLException | GeneralSecurityException | RuntimeException e) {
      failure = explain(e);
      addAlert(scratch.clear(), answer);
    }
    return ByteBuffer.wrap(answer.toByteArray());
  }

  private SSLEngine newEngine() throws GeneralSecurityException {
    Supplier<SSLContext> own = options.sslContext().orElse(null);
    SSLContext context =
        own != null
            ? Objects.requireNonNull(own.get(), "the supplier of the SSLContext returned null")
            : isClient() ? AnyCertificate.context() : ThrowAwayCertificate.context();
    SSLEngine made =
        own != null && isClient()
            ? context.createSSLEngine(host, NO_PORT)
            : context.createSSLEngine();
    made.setUseClientMode(isClient());
    SSLParameters parameters = made.getSSLParameters();
    parameters.setProtocols(new String[] {PROTOCOL});
    if (!isClient()) {
      parameters.setNeedClientAuth(options.requireClientCertificate());
    } else if (own != null && options.checkHostName()) {
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
    }
    made.setSSLParameters(parameters);
    return made;
  }

  /** Returns whether there is more to do. */
  private boolean step(
      SSLEngine tls, ByteBuffer received, ByteBuffer scratch, ByteArrayOutputStream answer)
      throws SSLException, GeneralSecurityException {
    SSLEngineResult.Status status;
    switch (tls.getHandshakeStatus()) {
      case NEED_TASK -> {
        tls.getDelegatedTask().run();
        return true;
      }
      case NEED_WRAP -> {
        status = tls.wrap(ByteBuffer.allocate(0), scratch).getStatus();
        answer.write(scratch.array(), scratch.arrayOffset(), scratch.position());
      }
      case NEED_UNWRAP -> status = tls.unwrap(received, scratch).getStatus();
      default -> {
        result = finish(tls);
        return false;
      }
    }
    if (status == SSLEngineResult.Status.CLOSED
        || status == SSLEngineResult.Status.BUFFER_OVERFLOW) {
      throw new SSLException("the peer gave it up, or sent too long a record");
    }
    return status == SSLEngineResult.Status.OK;
  }

  private Encryption finish(SSLEngine tls) throws SSLException, GeneralSecurityException {
    SSLSession session = tls.getSession();
    Certificate listeners =
        (isClient() ? session.getPeerCertificates() : session.getLocalCertificates())[0];
    boolean checked =
        isClient() ? options.sslContext().isPresent() : options.requireClientCertificate();
    return new Encryption(
        tls,
        MessageDigest.getInstance("SHA-256").digest(listeners.getEncoded()),
        checked ? Identity.of((X509Certificate) session.getPeerCertificates()[0]) : null);
  }

  private void addAlert(ByteBuffer scratch, ByteArrayOutputStream answer) {
    try {
      // What was about to be sent comes before the alert.
      while (engine != null
          && engine.wrap(ByteBuffer.allocate(0), scratch.clear()).bytesProduced() > 0) {
        answer.write(scratch.array(), scratch.arrayOffset(), scratch.position());
      }
    } catch (SSLException | RuntimeException noAlert) {
      // The peer sees the connection end.
    }
  }

  /** The peer chooses a part of the text, such as a certificate's name, and it ends up in logs. */
  private static SSLException explain(Exception cause) {
    Throwable root = cause;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String words = String.valueOf(cause.getMessage());
    String detail =
        root.getMessage() == null || words.contains(root.getMessage())
            ? ""
            : " (" + root.getMessage() + ")";
    String fix =
        cause instanceof NoSuchAlgorithmException
            ? "; a runtime made with jlink needs the module jdk.crypto.ec"
            : "";
    return new SSLException(Frames.printable(words + detail) + fix, cause);
  }
}
