package org.hotverbs.manager.internal.lifecycle;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * A jar that was given to a swap. It is read whole, so that the file may change afterwards, and so
 * that damage shows now and not when a class is first used.
 */
public final class DriverJar {
  private static final int MAX_MEBIBYTES = 256;
  private static final int MAX_BYTES = MAX_MEBIBYTES << 20;

  private final Path path;
  private final byte[] bytes;
  private final @Nullable Manifest manifest;
  private final Map<String, byte[]> entries = new HashMap<>();

  private DriverJar(Path path) throws IOException {
    this.path = path.toAbsolutePath();
    try (JarFile file = new JarFile(path.toFile())) {
      manifest = file.getManifest();
    }
    bytes = Files.readAllBytes(path);
    int room = MAX_BYTES;
    try (ZipInputStream in = new ZipInputStream(new ByteArrayInputStream(bytes))) {
      for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
        byte[] content = unpack(in, entry, room);
        room -= content.length;
        entries.put(entry.getName(), content);
      }
    }
  }

  static DriverJar read(Path jar) {
    try {
      if (!Files.isRegularFile(jar)) {
        throw refusal(
            Files.isDirectory(jar) ? "it is a folder, not a jar" : "there is no such file");
      }
      if (Files.size(jar) > MAX_BYTES) {
        throw refusal("it is larger than " + MAX_MEBIBYTES + " MiB");
      }
      requireBounded(jar);
      return new DriverJar(jar);
    } catch (FileSystemException e) {
      throw refusal("it cannot be read: " + e);
    } catch (EOFException e) {
      throw refusal("it is corrupt, or no jar: it ends too early; copy it again");
    } catch (IOException | IllegalArgumentException e) {
      throw refusal("it is corrupt, or no jar: " + e.getMessage());
    } catch (OutOfMemoryError e) {
      throw refusal("the heap has no room for it");
    }
  }

  public Path path() {
    return path;
  }

  public ByteArrayInputStream open() {
    return new ByteArrayInputStream(bytes);
  }

  public Optional<String> header(String name) {
    return Optional.ofNullable(manifest).map(it -> it.getMainAttributes().getValue(name));
  }

  public Optional<byte[]> entry(String name) {
    return Optional.ofNullable(entries.get(name));
  }

  public static RdmaException refusal(String reason) {
    return new RdmaException(RdmaException.Kind.FAILED, reason);
  }

  /** Keeps nothing, so that a jar which unpacks to too much cannot fill the application's heap. */
  private static void requireBounded(Path jar) throws IOException {
    long room = MAX_BYTES;
    try (ZipInputStream in = new ZipInputStream(Files.newInputStream(jar))) {
      while (in.getNextEntry() != null) {
        room -= in.skip(room + 1);
        if (room < 0) {
          throw refusal("it unpacks to more than " + MAX_MEBIBYTES + " MiB");
        }
      }
    }
  }

  private static byte[] unpack(ZipInputStream in, ZipEntry entry, int room) throws IOException {
    byte[] content = in.readNBytes(room + 1); // Reaching an entry's end checks its CRC.
    if (content.length > room) {
      throw new IOException("it changed while it was read: entry=" + entry.getName());
    }
    return content;
  }
}
