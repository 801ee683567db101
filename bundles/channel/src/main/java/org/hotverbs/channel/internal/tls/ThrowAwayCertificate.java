package org.hotverbs.channel.internal.tls;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.util.Arrays;
import java.util.HexFormat;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * TLS between ends that have only a secret. The JDK has no pre-shared keys, so a listener makes a
 * certificate that says nothing, and the proof of the secret covers its fingerprint. The key lives
 * in this process's memory only.
 */
final class ThrowAwayCertificate extends X509ExtendedKeyManager {
  private static final String ALIAS = "hotverbs";
  private static final String KEY_TYPE = "EC";

  // DER's tags, and the identifier of ecdsa-with-SHA256.
  private static final int INTEGER = 0x02;
  private static final int BIT_STRING = 0x03;
  private static final int OBJECT_IDENTIFIER = 0x06;
  private static final int UTC_TIME = 0x17;
  private static final int GENERALIZED_TIME = 0x18;
  private static final int SEQUENCE = 0x30;
  private static final byte[] ALGORITHM =
      der(SEQUENCE, der(OBJECT_IDENTIFIER, HexFormat.of().parseHex("2a8648ce3d040302")));

  private static @Nullable SSLContext forListeners;

  private final PrivateKey key;
  private final X509Certificate certificate;

  private ThrowAwayCertificate() throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance(KEY_TYPE);
    generator.initialize(new ECGenParameterSpec("secp256r1"));
    KeyPair pair = generator.generateKeyPair();
    key = pair.getPrivate();
    certificate = selfSigned(pair);
  }

  static synchronized SSLContext context() throws GeneralSecurityException {
    if (forListeners == null) {
      SSLContext context = SSLContext.getInstance(Handshake.PROTOCOL);
      context.init(new KeyManager[] {new ThrowAwayCertificate()}, new TrustManager[0], null);
      forListeners = context;
    }
    return forListeners;
  }

  @Override
  public @Nullable String chooseEngineServerAlias(
      String keyType, Principal @Nullable [] issuers, SSLEngine engine) {
    return keyType.equals(KEY_TYPE) ? ALIAS : null;
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return new X509Certificate[] {certificate};
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    return key;
  }

  @Override
  public String[] getServerAliases(String keyType, Principal @Nullable [] issuers) {
    return new String[] {ALIAS};
  }

  @Override
  public String[] getClientAliases(String keyType, Principal @Nullable [] issuers) {
    return new String[0];
  }

  @Override
  public @Nullable String chooseServerAlias(
      String keyType, Principal @Nullable [] issuers, Socket socket) {
    return null;
  }

  @Override
  public @Nullable String chooseClientAlias(
      String[] keyTypes, Principal @Nullable [] issuers, Socket socket) {
    return null;
  }

  /** The JDK reads certificates, but has no public way to write one. */
  private static X509Certificate selfSigned(KeyPair pair) throws GeneralSecurityException {
    byte[] name = new X500Principal("CN=" + ALIAS).getEncoded();
    byte[] always =
        der(
            SEQUENCE,
            der(UTC_TIME, "700101000000Z".getBytes(StandardCharsets.US_ASCII)),
            der(GENERALIZED_TIME, "99991231235959Z".getBytes(StandardCharsets.US_ASCII)));
    byte[] body =
        der(
            SEQUENCE,
            der(INTEGER, new byte[] {1}),
            ALGORITHM,
            name,
            always,
            name,
            pair.getPublic().getEncoded());
    Signature signer = Signature.getInstance("SHA256withECDSA");
    signer.initSign(pair.getPrivate());
    signer.update(body);
    byte[] whole = der(SEQUENCE, body, ALGORITHM, der(BIT_STRING, new byte[1], signer.sign()));
    return (X509Certificate)
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(whole));
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    if (length > 0xff) {
      out.write(0x82);
      out.write(length >> Byte.SIZE);
    } else if (length > 0x7f) {
      out.write(0x81);
    }
    out.write(length);
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }
}
