package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import org.hotverbs.transfer.internal.wire.Checksum;
import org.hotverbs.transfer.internal.wire.Name;

/** A folder at the receiver, open while files arrive in it. Thread-safe. */
public final class Folder implements AutoCloseable {
  /** The file system takes a name for another that is spelled differently. */
  private static final class NameTaken extends IOException {
    static final String WHY =
        "the folder's file system cannot tell it from a name there that differs in letter case";
    private static final long serialVersionUID = 1;

    NameTaken() {
      super(WHY);
    }
  }

  final Destination destination;
  private final Directory directory;
  private final byte[] prefix;
  private final OptionalInt finalMode;

  /** It could not be made, and stands in for the folder while its content is passed over. */
  private final boolean absent;

  /** Asking takes a lock of the whole file system, so it is done once. */
  private volatile boolean sharesMount;

  /** The names as they were last listed, which is done only where letter case does not count. */
  private Set<Path> listed = Set.of();

  Folder(
      Destination destination,
      Directory directory,
      byte[] prefix,
      OptionalInt finalMode,
      boolean absent) {
    this.absent = absent;
    this.destination = destination;
    this.directory = directory;
    this.prefix = prefix;
    this.finalMode = finalMode;
  }

  /**
   * Opens a folder within this one, and creates it if it is missing. Its owner may write there
   * until it is finished.
   */
  public Folder enter(Name name, int mode) throws IOException {
    if (absent) {
      return absentFolder();
    }
    int meanwhile = mode | Modes.OWNER_ALL;
    Directory child = null;
    try {
      Path path = allowed(name);
      synchronized (destination.naming) {
        PosixFileAttributes found = directory.find(path).orElse(null);
        if (found == null) {
          destination.staging.createFolder(directory, path, meanwhile);
        } else if (!found.isDirectory()) {
          requireSameSpelling(path);
        }
      }
      child = directory.enter(path);
      boolean keepsModes = destination.staging.keepsModes();
      if (keepsModes && destination.overwrite && child.mode() != meanwhile) {
        child.setMode(meanwhile);
      }
      // With any other mode it is neither new nor left by an interrupted transfer.
      return new Folder(
          destination,
          child,
          join(pathOf(name), new byte[] {'/'}),
          keepsModes && child.mode() == meanwhile && mode != meanwhile
              ? OptionalInt.of(mode)
              : OptionalInt.empty(),
          false);
    } catch (IOException e) {
      if (child != null) {
        child.close();
      } else if (leavesOut(name, e)) {
        return absentFolder();
      }
      throw DiskErrors.cannot(
          (child == null ? "make the folder " : "set the mode of the folder ") + describe(name), e);
    }
  }

  /**
   * Returns the size of the regular file of that name, if there is one that may be kept as it is.
   */
  public OptionalLong sizeOfExisting(Name name, int mode) throws IOException {
    return directory
        .find(allowed(name))
        .filter(PosixFileAttributes::isRegularFile)
        .filter(
            found ->
                !destination.overwrite
                    || !destination.staging.keepsModes()
                    || Modes.of(found.permissions()) == mode)
        .map(found -> OptionalLong.of(found.size()))
        .orElse(OptionalLong.empty());
  }

  /** Sums a file that exists, and puts it on disk in case it is kept. */
  public Checksum sumOfExisting(Name name, long size) throws IOException {
    try (FileChannel file = directory.openFile(name.toPath(), StandardOpenOption.READ)) {
      file.force(true);
      return Checksum.of(file, size);
    } catch (java.nio.file.AccessDeniedException unreadable) {
      return new Checksum();
    }
  }

  /** Opens the unfinished copy of a file, which is empty unless an earlier transfer left it. */
  public Part openPart(Name name) throws IOException {
    requireReplaceable(name);
    sharesMount = sharesMount || destination.staging.directory.canMoveTo(directory);
    if (!sharesMount) {
      throw new IOException("its folder is on another mount; receive into that mount instead");
    }
    Path staged = destination.staging.claim(pathOf(name));
    return new Part(this, name, staged, destination.staging.openOwn(staged));
  }

  /** Removes the unfinished copy of a file that needs none. */
  public void dropPart(Name name) throws IOException {
    Staging staging = destination.staging;
    Path staged = staging.claim(pathOf(name));
    if (staging.directory.find(staged).isPresent()) {
      staging.directory.deleteFile(staged);
    }
    staging.release(staged);
  }

  public boolean isAbsent() {
    return absent;
  }

  /**
   * Returns whether a failure lies in the name, and if so notes that the transfer goes on without
   * it.
   */
  public boolean leavesOut(Name name, IOException failure) {
    boolean taken = failure instanceof NameTaken;
    try {
      if (!taken
          && !(failure instanceof FileSystemException
              && destination.staging.refuses(name.toPath()))) {
        return false;
      }
      dropPart(name);
    } catch (IOException e) {
      failure.addSuppressed(e);
      return false;
    }
    destination.leaveOut(
        describe(name), taken ? NameTaken.WHY : "the folder's file system refuses that name");
    return true;
  }

  /** Gives it its mode, and puts the names in it on disk. */
  public void finish() throws IOException {
    try {
      directory.finish(finalMode, !absent && destination.staging.syncsFolders());
    } catch (IOException e) {
      throw DiskErrors.cannot(
          "finish the folder ./" + new String(prefix, StandardCharsets.UTF_8), e);
    }
  }

  /** Returns a name's path within the transfer, for people. */
  public String describe(Name name) {
    return new String(pathOf(name), StandardCharsets.UTF_8);
  }

  @Override
  public void close() throws IOException {
    directory.close();
  }

  /** Gives a whole file its name. */
  void moveIn(Path staged, Name name) throws IOException {
    synchronized (destination.naming) {
      requireReplaceable(name);
      destination.staging.directory.move(staged, directory, name.toPath());
    }
  }

  private void requireReplaceable(Name name) throws IOException {
    Path path = allowed(name);
    PosixFileAttributes found = directory.find(path).orElse(null);
    if (found == null) {
      return;
    }
    requireSameSpelling(path);
    if (found.isDirectory()) {
      throw new IOException("a folder has that name");
    }
    if (!destination.overwrite) {
      throw new IOException(
          "the receiver has another file of that name; move it, or receive with --overwrite");
    }
  }

  /** Only a listing shows how the file that a name has found is spelled. */
  private synchronized void requireSameSpelling(Path name) throws IOException {
    if (destination.staging.tellsCase() || listed.contains(name)) {
      return;
    }
    listed = directory.names();
    if (!listed.contains(name)) {
      throw new NameTaken();
    }
  }

  private Folder absentFolder() throws IOException {
    return new Folder(
        destination, directory.enter(Path.of(".")), prefix, OptionalInt.empty(), true);
  }

  private Path allowed(Name name) throws IOException {
    Path path = name.toPath();
    if (prefix.length == 0 && path.equals(Staging.NAME)) {
      throw new IOException("the receiver keeps unfinished files under that name");
    }
    return path;
  }

  private byte[] pathOf(Name name) {
    return join(prefix, name.bytes());
  }

  private static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }
}
