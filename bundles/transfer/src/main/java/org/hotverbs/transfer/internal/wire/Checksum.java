package org.hotverbs.transfer.internal.wire;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * The SHA-256 of a file's first bytes, which can be read out and then carried on; or only their
 * number. One thread uses it.
 */
public final class Checksum {
  public static final int BYTES = 32;
  private static final int CHUNK_BYTES = 64 << 10;

  private static final ByteBuffer ZEROS = ByteBuffer.allocate(CHUNK_BYTES);

  private final @Nullable MessageDigest digest;
  private long length;

  public Checksum() {
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  private Checksum(long length) {
    digest = null;
    this.length = length;
  }

  /** Returns one that only counts on from here, for bytes that the channel authenticates. */
  public Checksum countingOn() {
    return new Checksum(length);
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
    if (digest != null) {
      digest.update(bytes.duplicate());
    }
  }

  public void addZeros(long count) throws InterruptedException {
    for (long left = count; digest != null && left > 0; left -= CHUNK_BYTES) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      digest.update(ZEROS.slice(0, (int) Math.min(left, CHUNK_BYTES)));
    }
    length += count;
  }

  public long length() {
    return length;
  }

  /** Returns the sum so far, in hexadecimal. */
  public String value() {
    if (digest == null) {
      return HexFormat.of()
          .formatHex(
              ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(length).array());
    }
    try {
      return HexFormat.of().formatHex(((MessageDigest) digest.clone()).digest());
    } catch (CloneNotSupportedException e) {
      throw new IllegalStateException(
          "the provider of SHA-256 cannot copy a digest: provider=" + digest.getProvider(), e);
    }
  }
}
