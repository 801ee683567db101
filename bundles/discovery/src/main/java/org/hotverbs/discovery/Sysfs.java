package org.hotverbs.discovery;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.hotverbs.ffi.Errno;

/**
 * Reads sysfs, where any file may be missing, vanish, or refuse to be read. A lack of descriptors
 * or memory says nothing about the file, and throws.
 */
final class Sysfs {
  private static final int MAX_ATTRIBUTE_BYTES = 4096;

  private Sysfs() {}

  /** Returns a file's stripped text, or nothing if it is blank or cannot be read. */
  static Optional<String> text(Path file) {
    if (!Files.isRegularFile(file)) {
      return Optional.empty(); // Reading a pipe would never end.
    }
    try (InputStream in = Files.newInputStream(file)) {
      String text = new String(in.readNBytes(MAX_ATTRIBUTE_BYTES), StandardCharsets.UTF_8).strip();
      return text.isEmpty() ? Optional.empty() : Optional.of(text);
    } catch (IOException unreadable) {
      Errno.throwIfExhausted("reading " + file, unreadable);
      return Optional.empty();
    }
  }

  /** Returns a file's value, or nothing if the parser throws an IllegalArgumentException. */
  static <T> Optional<T> parse(Path file, Function<String, T> parser) {
    try {
      return text(file).map(parser);
    } catch (IllegalArgumentException odd) {
      return Optional.empty();
    }
  }

  /** Returns a folder's entries by name, or none if it cannot be listed. */
  static List<Path> list(Path folder) {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (IOException unreadable) {
      Errno.throwIfExhausted("listing " + folder, unreadable);
      return List.of();
    } catch (UncheckedIOException unreadable) {
      Errno.throwIfExhausted("listing " + folder, Objects.requireNonNull(unreadable.getCause()));
      return List.of();
    }
  }

  /** Returns the numbers that name a folder's entries, in order. */
  static int[] numbers(Path folder) {
    return list(folder).stream()
        .map(Sysfs::name)
        .filter(name -> name.length() < 10 && name.chars().allMatch(c -> c >= '0' && c <= '9'))
        .mapToInt(Integer::parseInt)
        .sorted()
        .distinct()
        .toArray();
  }

  /** Returns a folder's inode, or nothing if the path is a dangling link or no folder. */
  static Optional<String> folderKey(Path folder) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(folder, BasicFileAttributes.class);
      return attributes.isDirectory()
          ? Optional.of(Objects.toString(attributes.fileKey(), name(folder)))
          : Optional.empty();
    } catch (IOException gone) {
      return Optional.empty();
    }
  }

  /** Returns the last name of what a link points to. */
  static Optional<String> linkName(Path link) {
    try {
      return Optional.of(name(Files.readSymbolicLink(link)));
    } catch (IOException notALink) {
      return Optional.empty();
    }
  }

  static String name(Path path) {
    return String.valueOf(path.getFileName());
  }
}
