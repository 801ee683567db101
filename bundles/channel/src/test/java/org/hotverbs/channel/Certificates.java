package org.hotverbs.channel;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Keys that one authority has signed, made once with the JDK's keytool. */
final class Certificates {
  private static final char[] PASSWORD = "password".toCharArray();
  private static final String FOR_LOCALHOST = "-ext san=dns:localhost";
  private static final Map<String, String> ARGUMENTS =
      Map.of(
          "authority", "-dname CN=authority -ext bc:c",
          "server", "-signer authority -dname CN=server " + FOR_LOCALHOST,
          "renewed", "-signer authority -dname CN=server " + FOR_LOCALHOST,
          "expired", "-signer authority -dname CN=expired -startdate -10d " + FOR_LOCALHOST,
          "alice", "-signer authority -dname CN=alice " + FOR_LOCALHOST,
          "stranger", "-dname CN=server " + FOR_LOCALHOST);
  private static final Path FILE = Path.of("target", "keys-" + UUID.randomUUID() + ".p12");
  private static final Set<String> MADE = new HashSet<>();

  private Certificates() {}

  /** Returns a context that trusts the authority, and has this key or with null none. */
  static SSLContext context(String alias) throws Exception {
    KeyStore keys = KeyStore.getInstance("JKS");
    keys.load(null, null);
    if (alias != null) {
      KeyStore all = storeWith(alias);
      keys.setKeyEntry(
          alias,
          all.getKey(alias, PASSWORD),
          PASSWORD,
          new Certificate[] {all.getCertificate(alias)});
    }
    KeyManagerFactory own = KeyManagerFactory.getInstance("SunX509");
    own.init(keys, PASSWORD);
    KeyStore anchors = KeyStore.getInstance("JKS");
    anchors.load(null, null);
    anchors.setCertificateEntry("authority", certificate("authority"));
    TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
    trusted.init(anchors);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
    return context;
  }

  static SSLContext trustingAnybody() throws GeneralSecurityException {
    SSLContext context = SSLContext.getInstance("TLS");
    TrustManager anybody =
        (TrustManager)
            Proxy.newProxyInstance(
                Certificates.class.getClassLoader(),
                new Class<?>[] {X509TrustManager.class},
                (proxy, method, arguments) -> arguments == null ? new X509Certificate[0] : null);
    context.init(null, new TrustManager[] {anybody}, null);
    return context;
  }

  static Certificate certificate(String alias) throws Exception {
    return storeWith(alias).getCertificate(alias);
  }

  private static synchronized KeyStore storeWith(String alias) throws Exception {
    for (String wanted : List.of("authority", alias)) {
      if (MADE.add(wanted)) {
        List<String> command =
            new ArrayList<>(
                List.of(
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                    "-keystore",
                    FILE.toString()));
        String arguments =
            "-J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -validity 5 -storepass password -alias "
                + wanted
                + " "
                + ARGUMENTS.get(wanted);
        command.addAll(List.of(arguments.split(" ", -1)));
        Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = keytool.inputReader().lines().toList().toString();
        assertEquals(0, keytool.waitFor(), output);
      }
    }
    return KeyStore.getInstance(FILE.toFile(), PASSWORD);
  }
}
