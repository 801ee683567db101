package org.hotverbs.manager.internal.lifecycle;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What operators have chosen, by device name. With a state folder, each change is on disk before
 * its command returns; {@code docs/operating.md} gives the format.
 */
final class SavedOverrides {
  /** What can be chosen for a device. A key is the name in lower case, a dot, and the device. */
  enum Topic {
    DRIVER,
    UNBOUND,
    /** A software device's address, or nothing for a configured one that was removed. */
    SOFTWARE,
    /** The installed driver that a kept jar replaced. */
    REPLACED;

    private String prefix() {
      return name().toLowerCase(Locale.ROOT) + ".";
    }
  }

  private static final System.Logger LOG = System.getLogger(SavedOverrides.class.getName());
  private static final String FILE = "choices.properties";
  private static final String VERSION_KEY = "version";
  private static final String VERSION = "1";

  private final @Nullable Path folder;
  private final Properties values = new Properties();

  SavedOverrides(@Nullable Path folder) {
    this.folder = folder;
    if (folder != null && Files.exists(folder.resolve(FILE))) {
      read(folder.resolve(FILE));
    }
    values.setProperty(VERSION_KEY, VERSION);
  }

  private void read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      values.load(in);
    } catch (IOException | IllegalArgumentException e) {
      throw new IllegalArgumentException("cannot read " + file + "; mend or remove it: " + e, e);
    }
    if (!VERSION.equals(values.getProperty(VERSION_KEY))) {
      throw new IllegalArgumentException(
          file
              + " is damaged or from a newer release; upgrade, or remove it: version="
              + values.getProperty(VERSION_KEY));
    }
  }

  Optional<String> get(Topic topic, String device) {
    return Optional.ofNullable(values.getProperty(topic.prefix() + device));
  }

  synchronized SortedMap<String, String> all(Topic topic) {
    SortedMap<String, String> byDevice = new TreeMap<>();
    values.stringPropertyNames().stream()
        .filter(key -> key.startsWith(topic.prefix()))
        .forEach(
            key -> byDevice.put(key.substring(topic.prefix().length()), values.getProperty(key)));
    return byDevice;
  }

  synchronized void set(Topic topic, String device, @Nullable String value) {
    String key = topic.prefix() + device;
    Object before = value == null ? values.remove(key) : values.setProperty(key, value);
    if (folder != null && !Objects.equals(before, value)) {
      save(folder.resolve(FILE), out -> values.store(out, "Written by Hotverbs"));
    }
  }

  void forget(String device) {
    Stream.of(Topic.values()).forEach(topic -> set(topic, device, null));
  }

  /** Keeps a copy of a jar, since the original may be gone at the next start. */
  synchronized void keepJar(String device, Path jar, String replaced) {
    if (folder != null
        && save(jarOf(device), out -> Files.copy(jar, out))
        && get(Topic.REPLACED, device).isEmpty()) {
      set(Topic.REPLACED, device, replaced);
    }
  }

  Path jarOf(String device) {
    return Objects.requireNonNull(folder).resolve("driver-of-" + device + ".jar");
  }

  /** The change itself has been made, so a full disk does not fail it. */
  private static boolean save(Path file, Content content) {
    Path draft = file.resolveSibling(file.getFileName() + ".new");
    try {
      Files.createDirectories(file.getParent());
      try (java.io.FileOutputStream out = new java.io.FileOutputStream(draft.toFile())) {
        content.writeTo(out);
        out.getFD().sync();
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      return true;
    } catch (IOException e) {
      LOG.log(Level.ERROR, "cannot write " + file + ", so this change ends with the process: " + e);
      return false;
    }
  }

  private interface Content {
    void writeTo(OutputStream out) throws IOException;
  }
}
