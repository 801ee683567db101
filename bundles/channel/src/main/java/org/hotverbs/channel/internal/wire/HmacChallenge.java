package org.hotverbs.channel.internal.wire;

import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Shows that an end knows the secret, without sending it. */
public final class HmacChallenge {
  /** The length of a nonce, and of a proof. */
  public static final int BYTES = 32;

  /** Part of each proof, so that one end's cannot be played back as the other's. */
  public enum Role {
    CLIENT,
    LISTENER
  }

  private static final String ALGORITHM = "HmacSHA256";
  private static final SecureRandom RANDOM = new SecureRandom();

  private HmacChallenge() {}

  public static byte[] nonce() {
    byte[] nonce = new byte[BYTES];
    RANDOM.nextBytes(nonce);
    return nonce;
  }

  /**
   * Returns zeros if there is no secret. The binding ties it to a TLS session, or if empty to none.
   */
  public static byte[] proof(
      Optional<String> secret,
      Role role,
      byte[] listenerNonce,
      byte[] clientNonce,
      byte[] binding) {
    if (secret.isEmpty()) {
      return new byte[BYTES];
    }
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(secret.get().getBytes(StandardCharsets.UTF_8), ALGORITHM));
      mac.update((byte) role.ordinal());
      mac.update(listenerNonce);
      mac.update(clientNonce);
      return mac.doFinal(binding);
    } catch (GeneralSecurityException e) {
      throw new LinkageError("every JDK has " + ALGORITHM, e);
    }
  }
}
