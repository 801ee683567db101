package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Encrypts and authenticates the packets of one direction of one link, with AES-256-GCM. The nonce
 * is the count of earlier packets, which both ends keep, so one that is repeated, dropped or moved
 * fails like one that was changed. It is never a position in the stream: a rewind sends other bytes
 * there.
 */
public final class Seal {
  public static final int KEY_BYTES = 32;
  public static final int TAG_BYTES = 16;

  /** That is 32 GiB of full packets, a quarter of what the JDK's TLS allows one key. */
  private static final long PACKETS_PER_KEY = 1L << 22;

  private static final int NONCE_BYTES = 12;
  private static final byte[] RENEWAL = "hotverbs next key".getBytes(StandardCharsets.US_ASCII);

  private final long packetsPerKey;
  private final ByteBuffer nonce = ByteBuffer.allocate(NONCE_BYTES);
  private final Cipher cipher;
  private SecretKeySpec key;
  private long packets;

  /** The first one of a process is slow to make. */
  public Seal(byte[] firstKey) {
    this(firstKey, PACKETS_PER_KEY);
  }

  Seal(byte[] firstKey, long packetsPerKey) {
    this.packetsPerKey = packetsPerKey;
    key = new SecretKeySpec(firstKey, "AES");
    try {
      cipher = Cipher.getInstance("AES/GCM/NoPadding");
    } catch (GeneralSecurityException e) {
      throw new LinkageError("every JDK has AES-GCM", e);
    }
  }

  /** Seals a range into the same offset of another array, which takes {@link #TAG_BYTES} more. */
  public void seal(byte[] plain, int offset, int length, byte[] sealed) {
    try {
      next(Cipher.ENCRYPT_MODE).doFinal(plain, offset, length, sealed, offset);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("cannot seal a packet", e);
    }
  }

  /**
   * Undoes {@link #seal}. If this returns false, the plain bytes and all later packets are of no
   * use.
   */
  public boolean open(byte[] sealed, int offset, int length, byte[] plain) {
    try {
      return length >= TAG_BYTES
          && next(Cipher.DECRYPT_MODE).doFinal(sealed, offset, length, plain, offset) >= 0;
    } catch (GeneralSecurityException e) {
      return false;
    }
  }

  private Cipher next(int mode) throws GeneralSecurityException {
    if (packets > 0 && packets % packetsPerKey == 0) {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key.getEncoded(), "HmacSHA256"));
      key = new SecretKeySpec(mac.doFinal(RENEWAL), "AES");
    }
    nonce.putLong(NONCE_BYTES - Long.BYTES, packets++);
    cipher.init(mode, key, new GCMParameterSpec(Byte.SIZE * TAG_BYTES, nonce.array()));
    return cipher;
  }
}
