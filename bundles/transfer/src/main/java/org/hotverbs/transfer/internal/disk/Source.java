package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.transfer.internal.wire.Name;

/** Something at the sender that is to be sent, as it was when it was found. */
public record Source(Path path, Name name, PosixFileAttributes attributes) {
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
        sources.add(new Source(real, Name.lastOf(last), attributesOf(real)));
      } catch (IOException e) {
        throw DiskErrors.cannot("send " + path, e);
      }
    }
    return sources;
  }

  /** Looks at an entry of a folder, following no link. */
  public static Source found(Path path) throws IOException {
    return new Source(path, Name.lastOf(path), attributesOf(path));
  }

  public int mode() {
    return Modes.of(attributes.permissions());
  }

  public long size() {
    return attributes.size();
  }

  public FileChannel open() throws IOException {
    try {
      return FileChannel.open(path, StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS);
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
      PosixFileAttributes now = attributesOf(path);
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

  private static PosixFileAttributes attributesOf(Path path) throws IOException {
    return Files.readAttributes(path, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
  }
}
