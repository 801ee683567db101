package org.hotverbs.daemon;

import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/** A Unix socket that only its user can open. */
final class PrivateSocket {
  /** The kernel takes 107 bytes, and the socket is born under a slightly longer name. */
  private static final int MAX_PATH_BYTES = 100;

  private PrivateSocket() {}

  static ServerSocketChannel listen(Path socket) throws IOException {
    requireShort(socket);
    if (Files.exists(socket, LinkOption.NOFOLLOW_LINKS)) {
      requireStale(socket);
    }
    Path folder = Objects.requireNonNull(socket.toAbsolutePath().getParent());
    // Nobody can reach it in there until it has its mode.
    Path nursery = folder.resolve(".%04x".formatted(ThreadLocalRandom.current().nextInt(1 << 16)));
    Path born = nursery.resolve("s");
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      Files.createDirectories(folder);
      Files.createDirectory(
          nursery,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      try {
        server.bind(UnixDomainSocketAddress.of(born));
        Files.setPosixFilePermissions(born, PosixFilePermissions.fromString("rw-------"));
        Files.move(born, socket, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(born);
        Files.delete(nursery);
      }
      return server;
    } catch (IOException e) {
      server.close();
      throw new IOException(
          "cannot make the socket "
              + socket
              + "; give --socket a path in a folder that this user may write: "
              + e,
          e);
    }
  }

  static SocketChannel connect(Path socket) throws IOException {
    requireShort(socket);
    return SocketChannel.open(UnixDomainSocketAddress.of(socket));
  }

  private static void requireShort(Path socket) throws IOException {
    if (socket.toAbsolutePath().toString().getBytes(StandardCharsets.UTF_8).length
        > MAX_PATH_BYTES) {
      throw new IOException(
          "a socket's path has at most "
              + MAX_PATH_BYTES
              + " bytes; give --socket a shorter one than "
              + socket.toAbsolutePath());
    }
  }

  private static void requireStale(Path socket) throws IOException {
    if (!Files.readAttributes(socket, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
        .isOther()) {
      throw new IOException(socket + " exists and is no socket; give --socket another path");
    }
    try {
      connect(socket).close();
    } catch (ConnectException leftByADeadDaemon) {
      return;
    } catch (IOException e) {
      throw new IOException(
          "cannot tell whether "
              + socket
              + " is in use; remove it, or give --socket another path: "
              + e.getMessage(),
          e);
    }
    throw new IOException(
        "a daemon already serves on " + socket + "; attach to it, or give --socket another path");
  }
}
