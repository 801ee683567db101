package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.hotverbs.transfer.internal.wire.Name;
import org.jspecify.annotations.Nullable;

/**
 * Something at the sender that is to be sent, as it was when it was found. What lies in a folder is
 * reached through that open folder, since its whole path may be longer than the kernel takes.
 */
public final class Source implements AutoCloseable {
  /** Takes a folder's entry, which is valid during the call only. */
  public interface Visitor {
    void visit(Source entry) throws IOException, InterruptedException;
  }

  private final Path path;
  private final Name name;
  private final PosixFileAttributes attributes;
  private final @Nullable Directory parent;

  private Source(Path path, Name name, PosixFileAttributes attributes, @Nullable Directory parent) {
    this.path = path;
    this.name = name;
    this.attributes = attributes;
    this.parent = parent;
  }

  /** Finds what the user has named, following links there. */
  public static List<Source> named(List<Path> paths) throws IOException {
    List<Source> sources = new ArrayList<>();
    for (Path path : paths) {
      try {
        if (path.toString().isEmpty()) {
          throw new IOException("the path is empty; write . for the current folder");
        }
        Path real = path.toRealPath();
        Path given = path.toAbsolutePath();
        Path last = given.endsWith(".") || given.endsWith("..") ? real : given;
        if (last.getFileName() == null) {
          throw new IOException("it has no name; name what is in it");
        }
        PosixFileAttributes attributes = attributesOf(real, null);
        if (attributes.isOther()) {
          throw new IOException("it is neither a file nor a folder; copy its content to a file");
        }
        sources.add(new Source(real, Name.lastOf(last), attributes, null));
      } catch (IOException e) {
        throw DiskErrors.cannot("send " + path, e);
      }
    }
    return sources;
  }

  /** Visits the entries of this folder, following no link. */
  public void forEachEntry(Visitor visitor) throws IOException, InterruptedException {
    try (Directory folder = enter()) {
      for (Path entry : folder.entries()) {
        visitor.visit(found(entry, folder));
      }
    } catch (DirectoryIteratorException e) {
      throw unreadable(Objects.requireNonNull(e.getCause()));
    }
  }

  public void requireReadable() throws IOException {
    enter().close();
  }

  /** Returns a copy that outlasts the visit, and must be closed. */
  public Source retain() throws IOException {
    try {
      return parent == null ? this : new Source(path, name, attributes, parent.enter(Path.of(".")));
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  @Override
  public void close() throws IOException {
    if (parent != null) {
      parent.close();
    }
  }

  public Path path() {
    return path;
  }

  public Name name() {
    return name;
  }

  public PosixFileAttributes attributes() {
    return attributes;
  }

  public int mode() {
    return Modes.of(attributes.permissions());
  }

  public long size() {
    return attributes.size();
  }

  public FileChannel open() throws IOException {
    try {
      return parent == null
          ? FileChannel.open(path, StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS)
          : parent.openFile(path.getFileName(), StandardOpenOption.READ);
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  /** Fills a buffer from an offset, and flips it. */
  public void read(FileChannel file, ByteBuffer into, long offset) throws IOException {
    try {
      while (into.hasRemaining()) {
        if (file.read(into, offset + into.position()) < 0) {
          throw changed();
        }
      }
      into.flip();
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  /** Checks that all that was read is of one version of the file. */
  public void requireUnchanged(FileChannel file) throws IOException {
    try {
      PosixFileAttributes now = attributesOf(path, parent);
      if (now.size() != size()
          || !now.lastModifiedTime().equals(attributes.lastModifiedTime())
          || file.read(ByteBuffer.allocate(1), size()) > 0) {
        throw changed();
      }
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  public IOException unreadable(IOException cause) {
    return DiskErrors.cannot("read " + path, cause);
  }

  private static IOException changed() {
    return new IOException("it changed while it was being sent; send it again");
  }

  private Directory enter() throws IOException {
    try {
      return parent == null ? Directory.open(path) : parent.enter(path.getFileName());
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private static Source found(Path entry, Directory folder) throws IOException {
    try {
      return new Source(entry, Name.lastOf(entry), attributesOf(entry, folder), folder);
    } catch (IOException e) {
      throw DiskErrors.cannot("read " + entry, e);
    }
  }

  private static PosixFileAttributes attributesOf(Path path, @Nullable Directory parent)
      throws IOException {
    return parent == null
        ? Files.readAttributes(path, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
        : parent
            .find(path.getFileName())
            .orElseThrow(() -> new NoSuchFileException(path.toString()));
  }
}
