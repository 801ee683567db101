package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * An open directory. Each call takes one name in it and follows no link, so nothing that lies
 * there, or is put there meanwhile, can lead a write elsewhere. Thread-safe.
 */
final class Directory implements AutoCloseable {
  /** Earlier times overflow as nanoseconds. */
  private static final long EARLIEST_SECOND = -9_000_000_000L;

  private final SecureDirectoryStream<Path> stream;

  private Directory(SecureDirectoryStream<Path> stream) {
    this.stream = stream;
  }

  @SuppressWarnings("StreamResourceLeak") // The result owns the stream.
  static Directory open(Path path) throws IOException {
    DirectoryStream<Path> stream = Files.newDirectoryStream(path);
    if (stream instanceof SecureDirectoryStream<Path> secure) {
      return new Directory(secure);
    }
    stream.close();
    throw new IOException("this JDK cannot keep writes inside a folder on this system");
  }

  Directory enter(Path name) throws IOException {
    // Opening a FIFO would wait for ever.
    if (find(name).filter(PosixFileAttributes::isDirectory).isEmpty()) {
      throw new IOException("a file or a link has that name");
    }
    return new Directory(stream.newDirectoryStream(name, LinkOption.NOFOLLOW_LINKS));
  }

  Optional<PosixFileAttributes> find(Path name) throws IOException {
    try {
      return Optional.of(view(name).readAttributes());
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    }
  }

  FileChannel openFile(Path name, OpenOption... how) throws IOException {
    Set<OpenOption> options = new HashSet<>(List.of(how));
    options.add(LinkOption.NOFOLLOW_LINKS);
    return (FileChannel) stream.newByteChannel(name, options);
  }

  void setTime(Path name, FileTime modified) throws IOException {
    view(name).setTimes(settable(modified), null, null);
  }

  void setMode(Path name, int mode) throws IOException {
    view(name).setPermissions(Modes.permissions(mode));
  }

  /** Before 1970 the JDK gives the kernel a negative fraction of a second, which that refuses. */
  private static FileTime settable(FileTime time) {
    long seconds = time.toInstant().getEpochSecond();
    return seconds >= 0
        ? time
        : FileTime.from(Math.max(seconds, EARLIEST_SECOND), TimeUnit.SECONDS);
  }

  /** Linux compares the mounts of a rename before it looks for the name. */
  boolean canMoveTo(Directory other) throws IOException {
    Path absent = Path.of("absent-" + System.nanoTime());
    try {
      move(absent, other, absent);
    } catch (AtomicMoveNotSupportedException e) {
      return false;
    } catch (NoSuchFileException expected) {
      // The mount is the same.
    }
    return true;
  }

  /** Returns the entries, with their whole paths. It can be asked once. */
  Iterable<Path> entries() {
    return stream;
  }

  /** Lists it afresh. */
  Set<Path> names() throws IOException {
    Set<Path> names = new HashSet<>();
    try (Directory again = enter(Path.of("."))) {
      again.stream.forEach(entry -> names.add(entry.getFileName()));
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    return names;
  }

  void move(Path name, Directory to, Path newName) throws IOException {
    stream.move(name, to.stream, newName);
  }

  void deleteFile(Path name) throws IOException {
    stream.deleteFile(name);
  }

  void deleteDirectory(Path name) throws IOException {
    stream.deleteDirectory(name);
  }

  /** Says whether it holds nothing but one name. It can be asked once. */
  boolean holdsOnly(Path name) {
    for (Path entry : stream) {
      if (!entry.getFileName().equals(name)) {
        return false;
      }
    }
    return true;
  }

  int mode() throws IOException {
    return Modes.of(
        stream.getFileAttributeView(PosixFileAttributeView.class).readAttributes().permissions());
  }

  void setMode(int mode) throws IOException {
    stream
        .getFileAttributeView(PosixFileAttributeView.class)
        .setPermissions(Modes.permissions(mode));
  }

  /** Puts the names in it on disk. */
  void sync() throws IOException {
    finish(OptionalInt.empty(), true);
  }

  /** Sets the mode, if one is given, and may put that and the names in it on disk. */
  void finish(OptionalInt mode, boolean sync) throws IOException {
    try (FileChannel self = openFile(Path.of("."), StandardOpenOption.READ)) {
      if (mode.isPresent()) {
        setMode(mode.getAsInt());
      }
      if (sync) {
        self.force(true);
      }
    }
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }

  private PosixFileAttributeView view(Path name) {
    return stream.getFileAttributeView(
        name, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
  }
}
