package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.hotverbs.transfer.internal.wire.Checksum;
import org.hotverbs.transfer.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * The hidden folder in which files grow until they are whole. What it holds is the resume format: a
 * file that names the version and is locked by the transfer under way, and the first bytes of each
 * unfinished file. Nothing in it is trusted before the sender's checksum has confirmed it.
 * Thread-safe.
 */
final class Staging implements AutoCloseable {
  static final Path NAME = Path.of(".hotverbs-partial");
  private static final Path FORMAT = Path.of("format");
  private static final ByteBuffer VERSION =
      StandardCharsets.US_ASCII.encode("hotverbs partial files 1\n").asReadOnlyBuffer();
  private static final Path NEW_FOLDER = Path.of("folder");

  /** An even second, which FAT can hold, and a mode that no mount gives by itself. */
  private static final FileTime PROBE_TIME = FileTime.fromMillis(1_000_000_000_000L);

  private static final int PROBE_MODE = 0614;

  private interface Change {
    void run() throws IOException;
  }

  // Closing any descriptor of a file drops the process's lock on it, so a second must not be
  // opened.
  private static final Set<Path> IN_USE = ConcurrentHashMap.newKeySet();

  final Directory directory;
  private final Path path;
  private final Set<Path> claimed = ConcurrentHashMap.newKeySet();
  private @Nullable FileChannel lock;

  // What the file system keeps. They are set before any other thread sees this.
  private boolean keepsModes;
  private boolean keepsTimes;
  private boolean syncsFolders;
  private boolean tellsCase;

  /** With no lock against other receivers, the names of this one's files end with this. */
  private String ownSuffix = "";

  private Staging(Directory root, Path path) throws IOException {
    this.path = path;
    try {
      Files.createDirectory(
          path, PosixFilePermissions.asFileAttribute(Modes.permissions(Modes.OWNER_ALL)));
    } catch (FileAlreadyExistsException fromAnEarlierTransfer) {
      // Entering checks what it is.
    }
    directory = root.enter(NAME);
  }

  /** It gives a notice of each thing that the file system lacks. */
  @SuppressWarnings("try")
  static Staging open(Directory root, Path realPath, Consumer<String> notices) throws IOException {
    Path path = realPath.resolve(NAME);
    if (!IN_USE.add(path)) {
      throw busy();
    }
    Staging staging = null;
    try {
      staging = new Staging(root, path);
      staging.lock(notices);
      staging.probe(notices);
      return staging;
    } catch (IOException | RuntimeException e) {
      IN_USE.remove(path);
      if (staging != null) {
        try (FileChannel held = staging.lock) {
          staging.directory.close();
        }
      }
      throw e;
    }
  }

  /**
   * Returns where a file grows, given its path within the transfer, and keeps that for one caller.
   */
  Path claim(byte[] filePath) throws Violation {
    Checksum sum = new Checksum();
    sum.add(ByteBuffer.wrap(filePath));
    Path name = Path.of(sum.value() + ownSuffix + ".part");
    if (!claimed.add(name)) {
      throw new Violation("it is being sent already");
    }
    return name;
  }

  boolean keepsModes() {
    return keepsModes;
  }

  /** Says whether two names that differ only in letter case are two files. */
  boolean tellsCase() {
    return tellsCase;
  }

  /** Says whether a later transfer could find a file that this one leaves. */
  boolean resumes() {
    return ownSuffix.isEmpty();
  }

  /** Gives a file its time and mode, as far as the file system keeps those. */
  void label(Path name, int mode, FileTime modified) throws IOException {
    // The time first: the JDK opens the file for both, which the mode may forbid.
    if (keepsTimes) {
      directory.setTime(name, modified);
    }
    if (keepsModes) {
      directory.setMode(name, mode);
    }
  }

  void release(Path name) {
    claimed.remove(name);
  }

  /**
   * Opens a file for writing. Whatever has its name and may lead to other data is removed first.
   */
  FileChannel openOwn(Path name) throws IOException {
    PosixFileAttributes found = directory.find(name).orElse(null);
    if (found != null) {
      try {
        if (found.isRegularFile()
            && Files.getAttribute(path.resolve(name), "unix:nlink", LinkOption.NOFOLLOW_LINKS)
                .equals(1)) {
          return directory.openFile(name, StandardOpenOption.READ, StandardOpenOption.WRITE);
        }
      } catch (AccessDeniedException hasItsFinalMode) {
        // The receiver was killed just before the rename.
      }
      directory.deleteFile(name);
    }
    return directory.openFile(
        name, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.CREATE_NEW);
  }

  /**
   * Makes a folder here and moves it into place, since the JDK cannot make one relative to an open
   * directory.
   */
  synchronized void createFolder(Directory parent, Path name, int mode) throws IOException {
    if (directory.find(NEW_FOLDER).isEmpty()) {
      Files.createDirectory(path.resolve(NEW_FOLDER));
    }
    try (Directory made = directory.enter(NEW_FOLDER)) {
      if (keepsModes) {
        made.setMode(mode);
      }
    }
    try {
      directory.move(NEW_FOLDER, parent, name);
    } catch (IOException e) {
      removeIfPossible(path.resolve(NEW_FOLDER));
      throw e;
    }
  }

  /** Says whether the file system has no such name, as FAT and SMB have none with a colon. */
  synchronized boolean refuses(Path name) throws IOException {
    Path trial = Files.createDirectory(path.resolve("name-" + UUID.randomUUID()));
    Path file = Files.createFile(trial.resolve("plain"));
    try {
      file = Files.move(file, trial.resolve(name), StandardCopyOption.ATOMIC_MOVE);
      return false;
    } catch (FileSystemException refused) {
      return true;
    } finally {
      Files.deleteIfExists(file);
      removeIfPossible(trial);
    }
  }

  boolean syncsFolders() {
    return syncsFolders;
  }

  /** Unlocks it, and removes it if there is nothing to resume. */
  @Override
  public void close() throws IOException {
    FileChannel held = lock;
    try (directory) {
      boolean done;
      try (held) {
        done = directory.holdsOnly(FORMAT);
        if (done) {
          directory.deleteFile(FORMAT);
        }
      }
      if (done) {
        removeIfPossible(path);
      }
    } finally {
      IN_USE.remove(path);
    }
  }

  /**
   * NFS and FUSE keep a deleted file under another name for as long as it is open, and a little
   * longer.
   */
  private static void removeIfPossible(Path folder) {
    try {
      Files.delete(folder);
    } catch (IOException stays) {
      // It holds no data, and the next transfer uses it again.
    }
  }

  private void lock(Consumer<String> notices) throws IOException {
    FileChannel file = openOwn(FORMAT);
    try {
      if (isLockedByAnother(file, notices)) {
        throw busy();
      }
      ByteBuffer found = ByteBuffer.allocate(2 * VERSION.remaining());
      if (file.read(found, 0) <= 0) {
        file.write(VERSION.duplicate(), 0);
      } else if (!found.flip().equals(VERSION)) {
        throw new IOException(
            "another version of Hotverbs left it; finish that transfer with that version, or delete the folder");
      }
      lock = file;
    } catch (IOException | OverlappingFileLockException e) {
      file.close();
      throw e instanceof IOException failure ? failure : busy();
    }
  }

  private boolean isLockedByAnother(FileChannel file, Consumer<String> notices) {
    try {
      return file.tryLock() == null;
    } catch (IOException noLocks) {
      ownSuffix = "-" + UUID.randomUUID();
      notices.accept(
          "the folder's file system has no locks, so a file that is cut off cannot be resumed");
      return false;
    }
  }

  /** A file system may refuse a mode or a time, or take it and keep another. */
  private void probe(Consumer<String> notices) throws IOException {
    Path probe = Path.of("probe" + ownSuffix);
    openOwn(probe).close();
    try {
      tellsCase = directory.find(Path.of("PROBE" + ownSuffix)).isEmpty();
      keepsTimes =
          takes(
              () -> directory.setTime(probe, PROBE_TIME),
              probe,
              found -> found.lastModifiedTime().equals(PROBE_TIME));
      keepsModes =
          takes(
              () -> directory.setMode(probe, PROBE_MODE),
              probe,
              found -> Modes.of(found.permissions()) == PROBE_MODE);
    } finally {
      directory.deleteFile(probe);
    }
    try {
      directory.sync();
      syncsFolders = true;
    } catch (IOException refused) {
      notices.accept(
          "the folder's file system cannot sync folders, so a power cut may undo the last files");
    }
    if (!keepsTimes) {
      notices.accept("the folder's file system does not keep the files' times");
    }
    if (!keepsModes) {
      notices.accept("the folder's file system does not keep permissions");
    }
  }

  private boolean takes(Change change, Path name, Predicate<PosixFileAttributes> shows)
      throws IOException {
    try {
      change.run();
    } catch (FileSystemException refused) {
      return false;
    }
    return directory.find(name).filter(shows).isPresent();
  }

  private static IOException busy() {
    return new IOException("another receiver is writing there");
  }
}
