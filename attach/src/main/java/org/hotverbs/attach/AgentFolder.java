package org.hotverbs.attach;

import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/**
 * A private folder in the attached JVM's {@code /tmp}, which it can see from any container. It
 * brings the agent its jars, and then holds the agent's sockets.
 */
final class AgentFolder {
  static final String AGENT_JAR = "agent.zip";
  static final String READY = "ready";

  private static final String SOCKET = "manager-";
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  /** No client that lives holds a claim for so long. */
  private static final Duration ABANDONED = Duration.ofMinutes(2);

  private static final List<String> BUNDLES =
      List.of(
          "hotverbs-daemon",
          "hotverbs-shell",
          "hotverbs-tools",
          "hotverbs-metrics",
          "hotverbs-transfer",
          "hotverbs-channel",
          "picocli",
          "gson",
          "jline");

  private AgentFolder() {}

  static String socketName(int manager) {
    return SOCKET + manager;
  }

  /** Returns the sockets of an agent that has started, by the managers' numbers. */
  static List<Path> sockets(Path folder) throws IOException {
    if (!isPrivate(folder) || !Files.exists(folder.resolve(READY))) {
      return List.of();
    }
    List<Path> sockets = files(folder, SOCKET + "*");
    sockets.sort(Comparator.comparing((Path it) -> it.toString().length()).thenComparing(it -> it));
    return sockets;
  }

  /** Anyone can make a folder of any name in {@code /tmp}. */
  private static boolean isPrivate(Path folder) throws IOException {
    try {
      PosixFileAttributes attributes =
          Files.readAttributes(folder, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      return attributes.isDirectory()
          && attributes.owner().equals(Files.getOwner(Path.of("/proc/self")))
          && attributes.permissions().equals(PRIVATE);
    } catch (NoSuchFileException removedMeanwhile) {
      return false;
    }
  }

  /** Removes the folders of agents whose JVMs were killed. Nobody listens on their sockets. */
  static void sweep(Path temporary) throws IOException {
    for (Path folder : files(temporary, "hotverbs-[0-9]*-[0-9]*-*")) {
      // The socket decides, since a process of another namespace does not show here.
      boolean runs =
          Files.exists(Path.of("/proc", folder.getFileName().toString().split("-", -1)[1]));
      List<Path> sockets = runs ? List.of() : sockets(folder);
      if (!sockets.isEmpty() && sockets.stream().allMatch(AgentFolder::isDead)) {
        remove(folder);
      }
    }
  }

  private static boolean isDead(Path socket) {
    try {
      SocketChannel.open(UnixDomainSocketAddress.of(socket)).close();
      return false;
    } catch (IOException e) {
      return e instanceof ConnectException;
    }
  }

  /** Makes a private folder, and returns false if the name is taken. */
  static boolean claim(Path folder) throws IOException {
    if (isPrivate(folder)
        && Files.getLastModifiedTime(folder).toInstant().plus(ABANDONED).isBefore(Instant.now())) {
      remove(folder);
    }
    try {
      Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(PRIVATE));
      return true;
    } catch (FileAlreadyExistsException taken) {
      return false;
    }
  }

  static void fill(Path folder, Path home) throws IOException {

    Files.copy(home.resolve("lib").resolve(Agent.SERVER_JAR), folder.resolve(Agent.SERVER_JAR));
    for (String name : BUNDLES) {
      Path copy = folder.resolve(name + ".jar");
      Files.copy(home.resolve("bundles").resolve(name + ".jar"), copy);
      try (JarFile bundle = new JarFile(copy.toFile())) {
        for (JarEntry entry :
            bundle.stream().filter(it -> it.getName().matches("lib/\\w+\\.jar")).toList()) {
          try (InputStream embedded = bundle.getInputStream(entry)) {
            Files.copy(embedded, folder.resolve(name + "-" + entry.getName().replace('/', '-')));
          }
        }
      }
    }
  }

  /** The JVM adds this jar to the program's class path, so it holds one class only. */
  static void writeAgent(Path folder) throws IOException {
    Path jar = folder.resolve(AGENT_JAR);
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Agent-Class", Agent.class.getName());
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
        InputStream agent =
            Objects.requireNonNull(Agent.class.getResourceAsStream("Agent.class"))) {
      out.putNextEntry(new JarEntry(Agent.class.getName().replace('.', '/') + ".class"));
      agent.transferTo(out);
    }
  }

  static List<Path> files(Path folder, String glob) throws IOException {
    List<Path> files = new ArrayList<>();
    try (DirectoryStream<Path> found = Files.newDirectoryStream(folder, glob)) {
      found.forEach(files::add);
    } catch (NoSuchFileException removedMeanwhile) {
      return files;
    }
    return files;
  }

  static void remove(Path folder) throws IOException {
    Files.deleteIfExists(folder.resolve(READY));
    for (Path file : files(folder, "*")) {
      Files.deleteIfExists(file);
    }
    Files.deleteIfExists(folder);
  }
}
