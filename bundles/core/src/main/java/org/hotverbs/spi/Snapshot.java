package org.hotverbs.spi;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.zip.CRC32;
import org.hotverbs.rdma.RdmaException;

/**
 * A session's state as versioned bytes that refer to none of its driver's classes. Drivers that
 * read each other's format can replace each other. It holds addresses, so it means something only
 * in the process that made it. Immutable.
 */
public final class Snapshot {
  private static final int MAGIC = 0x48565331; // "HVS1"
  private static final int OVERHEAD = Integer.BYTES * 4 + 1;
  private static final int MAX_FORMAT_LENGTH = 64;

  private final String format;
  private final int version;
  private final byte[] payload;

  /**
   * Wraps a driver's bytes.
   *
   * @param format 1 to 64 lower-case ASCII letters, digits, dots and hyphens
   * @param version from 1 up; raise it whenever the payload or what it points to changes layout
   */
  public Snapshot(String format, int version, byte[] payload) {
    if (!isFormatName(format) || version < 1) {
      throw new IllegalArgumentException(
          "a snapshot needs a format of 1 to 64 characters from a-z, 0-9, '.' and '-', and a version from 1 up: version="
              + version);
    }
    this.format = format;
    this.version = version;
    this.payload = payload.clone();
  }

  /**
   * Reads what {@link #toBytes()} wrote.
   *
   * @throws IllegalArgumentException if the bytes are cut short or changed
   */
  public static Snapshot fromBytes(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    if (bytes.length < OVERHEAD || in.getInt() != MAGIC) {
      throw new IllegalArgumentException("not a snapshot: length=" + bytes.length);
    }
    int version = in.getInt();
    int payloadLength = in.getInt();
    int formatLength = Byte.toUnsignedInt(in.get());
    if (payloadLength < 0
        || payloadLength != bytes.length - OVERHEAD - formatLength
        || in.getInt(bytes.length - Integer.BYTES) != checksum(bytes)) {
      throw new IllegalArgumentException("the snapshot is damaged: length=" + bytes.length);
    }
    byte[] format = new byte[formatLength];
    byte[] payload = new byte[payloadLength];
    in.get(format).get(payload);
    return new Snapshot(new String(format, StandardCharsets.US_ASCII), version, payload);
  }

  public byte[] toBytes() {
    ByteBuffer out = ByteBuffer.allocate(OVERHEAD + format.length() + payload.length);
    out.putInt(MAGIC).putInt(version).putInt(payload.length).put((byte) format.length());
    out.put(format.getBytes(StandardCharsets.US_ASCII)).put(payload);
    return out.putInt(checksum(out.array())).array();
  }

  public String format() {
    return format;
  }

  public int version() {
    return version;
  }

  /**
   * Returns the payload, big-endian, to a driver that reads versions 1 to {@code newestVersion}.
   *
   * @throws RdmaException if the snapshot has another format or a later version
   */
  public ByteBuffer payload(String expectedFormat, int newestVersion) {
    if (!format.equals(expectedFormat) || version > newestVersion) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "it cannot read snapshot format "
              + format
              + " version "
              + version
              + ", only "
              + expectedFormat
              + " up to version "
              + newestVersion);
    }
    return ByteBuffer.wrap(payload).asReadOnlyBuffer();
  }

  private static boolean isFormatName(String name) {
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if ((c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '.' && c != '-') {
        return false;
      }
    }
    return !name.isEmpty() && name.length() <= MAX_FORMAT_LENGTH;
  }

  private static int checksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, bytes.length - Integer.BYTES);
    return (int) crc.getValue();
  }
}
