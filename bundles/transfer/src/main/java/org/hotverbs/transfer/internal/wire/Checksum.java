package org.hotverbs.transfer.internal.wire;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * The SHA-256 of a file's first bytes, which can be read out and then carried on. One thread uses
 * it.
 */
public final class Checksum {
  public static final int BYTES = 32;
  private static final int CHUNK_BYTES = 64 << 10;

  private final MessageDigest digest;
  private long length;

  public Checksum() {
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  /** Sums a file up to a length, or to its end if that comes first. */
  public static Checksum of(FileChannel file, long length) throws IOException {
    Checksum sum = new Checksum();
    ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(length, CHUNK_BYTES));
    while (sum.length < length
        && file.read(
                chunk.clear().limit((int) Math.min(length - sum.length, CHUNK_BYTES)), sum.length)
            > 0) {
      sum.add(chunk.flip());
    }
    return sum;
  }

  /** Adds the remaining bytes, and leaves the buffer as it is. */
  public void add(ByteBuffer bytes) {
    length += bytes.remaining();
    digest.update(bytes.duplicate());
  }

  public long length() {
    return length;
  }

  /** Returns the sum so far, in hexadecimal. */
  public String value() {
    try {
      return HexFormat.of().formatHex(((MessageDigest) digest.clone()).digest());
    } catch (CloneNotSupportedException e) {
      throw new IllegalStateException(
          "the provider of SHA-256 cannot copy a digest: provider=" + digest.getProvider(), e);
    }
  }
}
