package org.hotverbs.channel.internal.tls;

import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Lets a client's handshake go on with any listener. Only a client with a secret may use it, since
 * the listener's proof of that then vouches for the certificate.
 */
final class AnyCertificate extends X509ExtendedTrustManager {
  private static @Nullable SSLContext forClients;

  private AnyCertificate() {}

  static synchronized SSLContext context() throws GeneralSecurityException {
    if (forClients == null) {
      SSLContext context = SSLContext.getInstance(Handshake.PROTOCOL);
      context.init(new KeyManager[0], new TrustManager[] {new AnyCertificate()}, null);
      forClients = context;
    }
    return forClients;
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) {}

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    throw otherUse();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
    throw otherUse();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    throw otherUse();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    throw otherUse();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
    throw otherUse();
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return new X509Certificate[0];
  }

  private static CertificateException otherUse() {
    return new CertificateException("this serves only a client's engine");
  }
}
