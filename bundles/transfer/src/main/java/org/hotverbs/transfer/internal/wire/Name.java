package org.hotverbs.transfer.internal.wire;

import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * One name in a folder, as the bytes that Linux keeps, whatever the locale. It can never lead out
 * of that folder.
 */
public final class Name {
  public static final int MAX_BYTES = 255;

  private final byte[] bytes;

  private Name(byte[] bytes) {
    this.bytes = bytes;
  }

  public static Name of(byte[] bytes) throws Violation {
    String text = new String(bytes, StandardCharsets.ISO_8859_1);
    if (bytes.length == 0 || bytes.length > MAX_BYTES) {
      throw new Violation("a name has 1 to " + MAX_BYTES + " bytes: length=" + bytes.length);
    }
    if (text.equals(".") || text.equals("..") || text.contains("/") || text.contains("\0")) {
      throw new Violation("not a name within a folder: name=" + new Name(bytes));
    }
    return new Name(bytes.clone());
  }

  /**
   * Returns a path's last name. A URI is the only way to a path's bytes that the locale does not
   * spoil.
   */
  public static Name lastOf(Path path) throws Violation {
    String escaped = path.toUri().getRawPath().replaceFirst("/$", "");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int at = escaped.lastIndexOf('/') + 1;
    while (at < escaped.length()) {
      boolean plain = escaped.charAt(at) != '%';
      bytes.write(plain ? escaped.charAt(at) : HexFormat.fromHexDigits(escaped, at + 1, at + 3));
      at += plain ? 1 : 3;
    }
    return of(bytes.toByteArray());
  }

  public Path toPath() {
    return Path.of(URI.create("file:///" + HexFormat.of().withPrefix("%").formatHex(bytes)))
        .getFileName();
  }

  public byte[] bytes() {
    return bytes.clone();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Name that && Arrays.equals(bytes, that.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }

  @Override
  public String toString() {
    return new String(bytes, StandardCharsets.UTF_8);
  }
}
