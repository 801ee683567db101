package org.hotverbs.settings;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.Settings;
import org.hotverbs.metrics.Metrics;

/** Reads settings files as people save them, and checks those of Hotverbs one key at a time. */
final class SettingsText {
  static final int MAX_BYTES = 1 << 20;

  /** The keys that are needed before any file is read, and where they go instead. */
  private static final Map<String, String> NOT_FROM_A_FILE =
      Map.of(
          Settings.STATE,
          "give the folder to serve --state",
          "hotverbs.native.calls",
          "give it as a system property, with -D in JAVA_OPTS");

  private SettingsText() {}

  /**
   * Reads Java properties in UTF-8, or in UTF-16 with its byte order mark.
   *
   * @throws IllegalArgumentException if the bytes are neither
   */
  static Map<String, String> parse(ByteBuffer bytes) {
    if (bytes.remaining() > MAX_BYTES) {
      throw new IllegalArgumentException("it is larger than 1 MiB");
    }
    boolean wide =
        bytes.remaining() >= 2 && (bytes.getChar(0) == 0xfeff || bytes.getChar(0) == 0xfffe);
    // Bytes of another encoding mostly stand in comments, and only a value that has them is
    // refused.
    String text =
        (wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8)
            .decode(bytes.duplicate())
            .toString();
    if (text.indexOf(0) >= 0) {
      throw new IllegalArgumentException("it is not text; save it as UTF-8");
    }
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(text.replace("\uFEFF", "").replace('\u00a0', ' ')));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return properties.stringPropertyNames().stream()
        .collect(Collectors.toMap(key -> key, key -> properties.getProperty(key).strip()));
  }

  /** Returns what to apply: the good values, and the old value of each key whose new one is bad. */
  static Map<String, String> check(
      Map<String, String> given,
      Map<String, String> old,
      Set<String> known,
      Consumer<String> problems) {
    Map<String, String> applied = new TreeMap<>();
    new TreeMap<>(given)
        .forEach(
            (written, value) -> {
              String key = written.toLowerCase(Locale.ROOT);
              if (NOT_FROM_A_FILE.containsKey(key)) {
                problems.accept(key + " is not read from a file; " + NOT_FROM_A_FILE.get(key));
                return;
              }
              try {
                if (!known.contains(key)) {
                  problems.accept(
                      "unknown key "
                          + written
                          + "; the keys are "
                          + String.join(", ", new TreeSet<>(known)));
                }
                requireGood(key, value);
                applied.put(
                    key, value); // An unknown key may be for a driver that is deployed later.
              } catch (IllegalArgumentException e) {
                problems.accept(
                    e.getMessage()
                        + "; "
                        + (old.containsKey(key) ? "the old value " + old.get(key) : "the default")
                        + " stays");
                Optional.ofNullable(old.get(key)).ifPresent(kept -> applied.put(key, kept));
              }
            });
    // A key that was mistyped while it was changed must not send its setting back to the default.
    if (!known.containsAll(applied.keySet())) {
      old.forEach(
          (key, value) -> {
            if (known.contains(key) && applied.putIfAbsent(key, value) == null) {
              problems.accept(
                  key
                      + " is no longer there; its old value "
                      + value
                      + " stays while a key is unknown");
            }
          });
    }
    return applied;
  }

  private static void requireGood(String key, String value) {
    Settings.from(asked -> asked.equals(key) ? value : null);
    try {
      if (value.contains("\uFFFD")) {
        throw new IllegalArgumentException("save the file as UTF-8");
      } else if (key.equals(Metrics.ADDRESS) && !value.isEmpty()) {
        Addresses.parse(value, Metrics.DEFAULT_PORT);
      } else if ((key.equals(Settings.SYSFS) || key.equals(Settings.DEV))
          && !Files.isDirectory(Path.of(value))) {
        throw new IllegalArgumentException("there is no such folder");
      }
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "bad setting " + key + "=" + value + ": " + e.getMessage(), e);
    }
  }
}
