package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The folder that one transfer writes into. */
public final class Destination implements AutoCloseable {
  final Staging staging;
  final boolean overwrite;

  /** Held from the look at a name until it is given, as two files under way may mean one name. */
  final Object naming = new Object();

  private final Directory directory;
  private final Folder root;

  private final Consumer<String> notices;
  private final AtomicReference<@Nullable String> firstLeftOut = new AtomicReference<>();
  private final AtomicLong leftOut = new AtomicLong();

  private Destination(
      Directory directory, Staging staging, boolean overwrite, Consumer<String> notices)
      throws IOException {
    this.notices = notices;
    this.directory = directory;
    this.staging = staging;
    this.overwrite = overwrite;
    root = new Folder(this, directory.enter(Path.of(".")), new byte[0], OptionalInt.empty(), false);
  }

  /** Creates the folder if it is missing, and checks that it can be written to. */
  public static void prepare(Path path) throws IOException {
    try {
      if (!Files.isDirectory(path)) {
        Files.createDirectories(path);
      }
      if (!Files.isWritable(path)) {
        throw new java.nio.file.AccessDeniedException(path.toString());
      }
    } catch (IOException e) {
      throw DiskErrors.cannot("receive into " + path, e);
    }
  }

  public static Destination open(Path path, boolean overwrite, Consumer<String> notices)
      throws IOException {
    Directory directory = null;
    try {
      directory = Directory.open(path);
      return new Destination(
          directory, Staging.open(directory, path.toRealPath(), notices), overwrite, notices);
    } catch (IOException e) {
      if (directory != null) {
        directory.close();
      }
      throw DiskErrors.cannot("use " + Staging.NAME + " in the receiver's folder", e);
    }
  }

  /** Returns the folder itself, which the caller closes. */
  public Folder root() {
    return root;
  }

  /** Fails if a name could not be kept. */
  public void requireComplete() throws IOException {
    long count = leftOut.get();
    if (count > 0) {
      throw new IOException(
          "the receiver's file system refuses the name of "
              + firstLeftOut.get()
              + (count > 1 ? ", and " + (count - 1) + " more that the receiver lists" : "")
              + "; all else has arrived, so rename and send again");
    }
  }

  void leaveOut(String path, String why) {
    firstLeftOut.compareAndSet(null, path);
    leftOut.incrementAndGet();
    notices.accept("left out " + path + ", since " + why);
  }

  @Override
  public void close() throws IOException {
    try (directory) {
      staging.close();
    }
  }
}
