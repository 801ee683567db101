package org.hotverbs.agent.internal.socket;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hotverbs.spi.Threads;

/** Says so when a listed port is served by Netty's own system calls, which no hook can see. */
public final class NativeTransports {
  /** The first group is the package of Netty, which shading renames along with its settings. */
  private static final Pattern SERVER_CLASS =
      Pattern.compile("(.*netty)/(incubator/)?channel/(epoll|uring)/\\w+ServerSocketChannel");

  /** The class is loaded some time before the port is bound. */
  private static final int LAST_LOOK_SECONDS = 128;

  private static final Set<String> NETTIES = new ConcurrentSkipListSet<>();
  private static final Set<Integer> TOLD = ConcurrentHashMap.newKeySet();

  private NativeTransports() {}

  /** Takes the internal name of a class that is being loaded. */
  public static void loaded(String name) {
    Matcher server = SERVER_CLASS.matcher(name);
    if (server.matches() && Sockets.isStarted() && NETTIES.add(server.group(1).replace('/', '.'))) {
      Threads.daemon("agent-native-ports", NativeTransports::watch).start();
    }
  }

  private static void watch() {
    try {
      for (int seconds = 1; seconds <= LAST_LOOK_SECONDS; seconds *= 2) {
        TimeUnit.SECONDS.sleep(seconds);
        unseenPorts().stream().filter(TOLD::add).forEach(NativeTransports::tell);
      }
    } catch (IOException | InterruptedException e) {
      // Without /proc there is nothing to find.
    }
  }

  private static void tell(int port) {
    System.err.println(
        "hotverbs-agent: port "
            + port
            + " stays on TCP: a native transport of Netty serves it. To use the JDK's sockets, add "
            + NETTIES.stream()
                .map(netty -> "-D" + netty + ".transport.noNative=true")
                .collect(Collectors.joining(" ")));
  }

  /** Returns the listed ports that this process listens on, and not through the JDK. */
  private static List<Integer> unseenPorts() throws IOException {
    Map<String, Integer> listening = new HashMap<>();
    for (Path table : List.of(Path.of("/proc/self/net/tcp"), Path.of("/proc/self/net/tcp6"))) {
      try (Stream<String> rows = Files.exists(table) ? Files.lines(table) : Stream.empty()) {
        rows.map(row -> row.strip().split(" +"))
            .filter(row -> row[3].equals("0A"))
            .forEach(
                row ->
                    listening.put(
                        "socket:[" + row[9] + "]",
                        Integer.parseInt(row[1].substring(row[1].indexOf(':') + 1), 16)));
      }
    }
    List<Integer> unseen = new ArrayList<>();
    try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
      for (Path descriptor : descriptors) {
        Integer port = listening.get(target(descriptor));
        if (port != null
            && Sockets.settings().ports().covers(port)
            && Sockets.get(Integer.parseInt(descriptor.getFileName().toString())) == null) {
          unseen.add(port);
        }
      }
    }
    return unseen;
  }

  private static String target(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString();
    } catch (IOException closedMeanwhile) {
      return "";
    }
  }
}
