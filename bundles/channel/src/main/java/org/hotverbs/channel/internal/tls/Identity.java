package org.hotverbs.channel.internal.tls;

import java.security.Principal;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import javax.security.auth.x500.X500Principal;

/**
 * Who a certificate that has been checked says the peer is. A renewed one gives an equal identity.
 *
 * @param names the alternative names, if there is no subject to tell peers apart, as with SPIFFE
 */
public record Identity(Principal principal, Set<String> names) {
  static Identity of(X509Certificate certificate) throws CertificateParsingException {
    X500Principal subject = certificate.getSubjectX500Principal();
    Collection<List<?>> names =
        subject.getName().isEmpty() ? certificate.getSubjectAlternativeNames() : null;
    return new Identity(
        subject,
        names == null
            ? Set.of()
            : names.stream()
                .map(name -> Arrays.deepToString(name.toArray()))
                .collect(Collectors.toUnmodifiableSet()));
  }

  @Override
  public String toString() {
    return names.isEmpty() ? principal.getName() : names.toString();
  }
}
