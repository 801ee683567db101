package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Objects;

/** Words the JDK's file errors, many of which give only a path. */
public final class DiskErrors {
  private DiskErrors() {}

  /** Returns an error that reads "cannot {@code what}: reason". */
  public static IOException cannot(String what, IOException cause) {
    String reason = reasonOf(cause);
    return new IOException(
        "cannot "
            + what
            + ": "
            + reason
            + (reason.endsWith("No space left on device")
                ? "; make room and send again, or delete the unfinished files in " + Staging.NAME
                : ""),
        cause);
  }

  private static String reasonOf(IOException e) {
    if (e instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (e instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    if (e instanceof NotDirectoryException || e instanceof FileAlreadyExistsException) {
      return "something else has that name";
    }
    return Objects.requireNonNullElse(
        e instanceof FileSystemException known ? known.getReason() : e.getMessage(), e.toString());
  }
}
