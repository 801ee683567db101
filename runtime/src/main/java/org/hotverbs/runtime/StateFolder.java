package org.hotverbs.runtime;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where a daemon keeps what must outlive it, and by default its socket. One daemon has it at a
 * time.
 */
final class StateFolder implements AutoCloseable {
  private static final String SOCKET = "socket";

  /** Where the systemd unit puts it. */
  private static final Path SYSTEM_SOCKET = Path.of("/run/hotverbs", SOCKET);

  private final Path folder;
  private final FileChannel lock;

  private StateFolder(Path folder, FileChannel lock) {
    this.folder = folder;
    this.lock = lock;
  }

  static StateFolder take(@Nullable String given) throws IOException {
    Path folder = (given == null ? ofThisUser() : Path.of(given)).toAbsolutePath();
    FileChannel lock;
    try {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      lock =
          FileChannel.open(
              folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    } catch (IOException e) {
      throw new IOException(
          "cannot use " + folder + "; give --state a folder that this user may write: " + e, e);
    }
    if (lock.tryLock() == null) {
      lock.close();
      throw new IOException(
          "a daemon already runs in "
              + folder
              + "; attach to it, or give this one its own --state");
    }
    return new StateFolder(folder, lock);
  }

  /** Returns the socket of this user's daemon, or else of the system's. */
  static Path usualSocket() {
    Path own = ofThisUser().resolve(SOCKET);
    return Files.exists(own) || !Files.exists(SYSTEM_SOCKET.getParent()) ? own : SYSTEM_SOCKET;
  }

  private static Path ofThisUser() {
    return variable("XDG_STATE_HOME")
        .map(Path::of)
        .orElseGet(
            () -> Path.of(variable("HOME").orElse(System.getProperty("user.home")), ".local/state"))
        .resolve("hotverbs");
  }

  private static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }

  /** Adds the framework properties that point here. */
  Map<String, String> addTo(Map<String, String> given) {
    Map<String, String> properties = new HashMap<>(given);
    properties.put(Invocation.STATE, folder.toString());
    properties.putIfAbsent(Invocation.SOCKET, folder.resolve(SOCKET).toString());
    // Config Admin's copy holds the last good value of a setting whose file has a bad one.
    properties.put("felix.cm.dir", folder.resolve("config").toString());
    return properties;
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
