package org.hotverbs.manager.internal.osgi;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Enumeration;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.hotverbs.manager.internal.lifecycle.DriverJar;
import org.osgi.framework.Bundle;

/** Gets the bytes of a bundle to install. */
final class BundleJars {
  private BundleJars() {}

  /**
   * Packs an installed bundle's entries, since the file that it came from may have changed or gone.
   */
  static byte[] repack(Bundle bundle) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream out = new ZipOutputStream(bytes)) {
      out.setLevel(Deflater.NO_COMPRESSION);
      pack(bundle, "/", out);
    } catch (IOException e) {
      throw DriverJar.refusal("its bundle cannot be read: " + e.getMessage());
    }
    return bytes.toByteArray();
  }

  private static void pack(Bundle bundle, String folder, ZipOutputStream out) throws IOException {
    Enumeration<String> paths = bundle.getEntryPaths(folder);
    while (paths != null && paths.hasMoreElements()) {
      String path = paths.nextElement();
      out.putNextEntry(new ZipEntry(path));
      if (path.endsWith("/")) {
        pack(bundle, path, out);
      } else {
        try (InputStream in = bundle.getEntry(path).openStream()) {
          in.transferTo(out);
        }
      }
    }
  }
}
