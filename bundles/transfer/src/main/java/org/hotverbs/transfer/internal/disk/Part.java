package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.hotverbs.transfer.internal.wire.Checksum;
import org.hotverbs.transfer.internal.wire.Name;

/**
 * A file that grows in the staging folder, and gets its name only when it is whole and on disk. One
 * thread uses it.
 */
public final class Part implements AutoCloseable {
  private final Folder folder;
  private final Staging staging;
  private final Name name;
  private final Path staged;
  private final FileChannel file;

  /** Where the next bytes go. After a hole that lies past the file's end. */
  private long end;

  private long written;

  private boolean committed;

  Part(Folder folder, Name name, Path staged, FileChannel file) {
    this.folder = folder;
    this.staging = folder.destination.staging;
    this.name = name;
    this.staged = staged;
    this.file = file;
  }

  public long length() throws IOException {
    return file.size();
  }

  public Checksum sum(long length) throws IOException {
    return Checksum.of(file, length);
  }

  /** Keeps only the first bytes, and appends after them from now on. */
  public void keep(long length) throws IOException {
    file.truncate(length);
    end = length;
    written = length;
  }

  /** Adds the remaining bytes, and leaves pages of zeros as holes. */
  public void append(ByteBuffer bytes) throws IOException {
    long shift = end - bytes.position();
    int unwritten = bytes.position();
    for (int at = unwritten, length; at < bytes.limit(); at += length) {
      length =
          (int) Math.min(bytes.limit() - at, Zeros.PAGE_BYTES - (shift + at) % Zeros.PAGE_BYTES);
      if (Zeros.fill(bytes, at, length)) {
        write(bytes.slice(unwritten, at - unwritten), shift + unwritten);
        unwritten = at + length;
      }
    }
    write(bytes.slice(unwritten, bytes.limit() - unwritten), shift + unwritten);
    end += bytes.remaining();
    bytes.position(bytes.limit());
  }

  public void appendHole(long length) {
    end += length;
  }

  /** Puts the bytes so far on disk. Another thread may call this while the file grows. */
  public void sync() throws IOException {
    file.force(false);
  }

  /** Puts it on disk and renames it. The new name is on disk once its folder is finished. */
  public void commit(int mode, FileTime modified) throws IOException {
    if (end > written) {
      write(ByteBuffer.allocate(1), end - 1); // Only a write makes a file longer.
    }
    staging.label(staged, mode, modified);
    file.force(true);
    folder.moveIn(staged, name);
    committed = true;
  }

  /** Closes it, and leaves nothing. */
  public void discard() throws IOException {
    try (Part self = this) {
      staging.directory.deleteFile(self.staged);
    }
  }

  /** Leaves what has arrived for a later transfer. */
  @Override
  public void close() throws IOException {
    try (file) {
      if (!committed
          && staging
              .directory
              .find(staged)
              .filter(found -> found.size() == 0 || !staging.resumes())
              .isPresent()) {
        staging.directory.deleteFile(staged);
      }
    } finally {
      staging.release(staged);
    }
  }

  private void write(ByteBuffer bytes, long offset) throws IOException {
    while (bytes.hasRemaining()) {
      file.write(bytes, offset + bytes.position());
      written = offset + bytes.position();
    }
  }
}
