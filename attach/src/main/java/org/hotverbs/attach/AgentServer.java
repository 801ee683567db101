package org.hotverbs.attach;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Runs inside the attached JVM. It serves a socket for each manager while commands keep coming, and
 * then leaves no thread, file or class loader behind.
 */
public final class AgentServer {
  /** Spares a series of commands the cost of an agent each. */
  private static final long LINGER_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** Only a new agent finds a copy of Hotverbs that was loaded meanwhile. */
  private static final long LIFE_NANOS = TimeUnit.MINUTES.toNanos(10);

  private static final long POLL_MILLIS = 250;

  private final Path folder;
  private final URLClassLoader own;
  private final List<HotverbsCopy> copies;
  private final List<Served> served = new ArrayList<>();
  private final Thread hook = new Thread(this::removeFolder);

  private record Served(HotverbsCopy copy, Object manager, AutoCloseable server) {
    long idleNanos() {
      return ((LongSupplier) server).getAsLong();
    }
  }

  private AgentServer(Path folder, URLClassLoader own, List<HotverbsCopy> copies) {
    this.folder = folder;
    this.own = own;
    this.copies = copies;
  }

  public static void start(Path folder, Instrumentation instrumentation, URLClassLoader own)
      throws IOException, ReflectiveOperationException {
    List<URL> jars = new ArrayList<>();
    for (Path jar : AgentFolder.files(folder, "*.jar")) {
      jars.add(jar.toUri().toURL());
    }
    AgentServer server =
        new AgentServer(
            folder, own, HotverbsCopy.findAll(instrumentation, jars.toArray(URL[]::new)));
    boolean started = false;
    try {
      server.serve();
      started = true;
    } finally {
      if (!started) {
        server.close();
      }
    }
  }

  private void serve() throws IOException, ReflectiveOperationException {
    if (copies.isEmpty()) {
      throw new IOException(
          "its Hotverbs is too old to be attached to, or was shaded under other package names");
    }
    for (HotverbsCopy copy : copies) {
      for (Object manager : copy.managers()) {
        Path socket = folder.resolve(AgentFolder.socketName(served.size() + 1));
        served.add(new Served(copy, manager, copy.serve(manager, socket)));
      }
    }
    if (served.isEmpty()) {
      throw new IOException("it has set hotverbs.attach=false, or has closed Hotverbs");
    }
    for (Path jar : AgentFolder.files(folder, "*.jar")) {
      Files.delete(jar);
    }
    Files.createFile(folder.resolve(AgentFolder.READY));
    Runtime.getRuntime().addShutdownHook(hook);
    Thread thread = new Thread(this::linger, "hotverbs-attach-agent");
    thread.setDaemon(true);
    thread.start();
  }

  private void linger() {
    try {
      long start = System.nanoTime();
      while (System.nanoTime() - start < LIFE_NANOS
          && served.stream().anyMatch(it -> it.idleNanos() < LINGER_NANOS)
          && managers().equals(served.stream().map(Served::manager).toList())) {
        Thread.sleep(POLL_MILLIS);
      }
      // Later clients load a new agent. Commands that have begun may finish.
      removeFolder();
      while (!served.isEmpty()) {
        Thread.sleep(POLL_MILLIS);
        for (Served each : List.copyOf(served)) {
          if (each.idleNanos() > 0 || !each.copy.managers().contains(each.manager)) {
            served.remove(each);
            close(each.server);
          }
        }
      }
    } catch (InterruptedException | ReflectiveOperationException e) {
      log(e);
    } finally {
      removeFolder();
      close();
      try {
        Runtime.getRuntime().removeShutdownHook(hook);
      } catch (IllegalStateException shuttingDown) {
        // The hook runs, and does no harm.
      }
      close(own);
    }
  }

  private List<Object> managers() throws ReflectiveOperationException {
    List<Object> all = new ArrayList<>();
    for (HotverbsCopy copy : copies) {
      all.addAll(copy.managers());
    }
    return all;
  }

  private void removeFolder() {
    try {
      AgentFolder.remove(folder);
    } catch (IOException e) {
      log(e);
    }
  }

  private void close() {
    served.forEach(it -> close(it.server));
    copies.forEach(AgentServer::close);
  }

  private static void close(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception e) {
      log(e);
    }
  }

  private static void log(Exception e) {
    System.getLogger(AgentServer.class.getName()).log(Level.WARNING, "cannot wind up attach: " + e);
  }
}
