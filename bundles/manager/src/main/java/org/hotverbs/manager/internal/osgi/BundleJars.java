package org.hotverbs.manager.internal.osgi;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Enumeration;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.hotverbs.rdma.RdmaException;
import org.osgi.framework.Bundle;
import org.osgi.framework.Constants;

/** Gets the bytes of a bundle to install. */
final class BundleJars {
  private static final int MAX_MEBIBYTES = 256;
  private static final long MAX_BYTES = (long) MAX_MEBIBYTES << 20;

  private BundleJars() {}

  /**
   * Reads a jar whole, and checks every entry: the framework would find damage only at first use.
   */
  static byte[] read(Path jar) {
    try {
      if (!Files.isRegularFile(jar)) {
        throw refusal(
            Files.isDirectory(jar) ? "it is a folder, not a jar" : "there is no such file");
      }
      if (Files.size(jar) > MAX_BYTES) {
        throw refusal("it is larger than " + MAX_MEBIBYTES + " MiB");
      }
      try (JarFile file = new JarFile(jar.toFile())) {
        Manifest manifest = file.getManifest();
        if (manifest == null
            || manifest.getMainAttributes().getValue(Constants.BUNDLE_SYMBOLICNAME) == null) {
          throw refusal("it is not an OSGi bundle: its manifest has no Bundle-SymbolicName");
        }
      }
      byte[] bytes = Files.readAllBytes(jar);
      checkEntries(bytes);
      return bytes;
    } catch (java.nio.file.FileSystemException e) {
      throw refusal("it cannot be read: " + e);
    } catch (IOException | IllegalArgumentException e) {
      throw refusal("it is corrupt, or no jar: " + e.getMessage());
    }
  }

  /**
   * Packs an installed bundle's entries, since the file that it came from may have changed or gone.
   */
  static byte[] repack(Bundle bundle) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream out = new ZipOutputStream(bytes)) {
      out.setLevel(Deflater.NO_COMPRESSION);
      pack(bundle, "/", out);
    } catch (IOException e) {
      throw refusal("its bundle cannot be read: " + e.getMessage());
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

  private static void checkEntries(byte[] jar) throws IOException {
    long room = MAX_BYTES;
    try (ZipInputStream in = new ZipInputStream(new ByteArrayInputStream(jar))) {
      while (in.getNextEntry() != null) {
        room -= in.skip(room + 1); // Reaching an entry's end checks its CRC.
        if (room < 0) {
          throw refusal("it unpacks to more than " + MAX_MEBIBYTES + " MiB");
        }
      }
    }
  }

  private static RdmaException refusal(String reason) {
    return new RdmaException(RdmaException.Kind.FAILED, reason);
  }
}
