package org.hotverbs.tools.conformance;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.spi.Threads;

/**
 * The conformance suite in the distribution's {@code lib/conformance}. It and JUnit get a class
 * loader of their own, so that no other command pays for them.
 */
public final class Suite {
  private static final String RUNNER = "org.hotverbs.conformance.runner.SuiteRunner";
  private static final long WIND_UP_MILLIS = 10_000;

  private final List<URL> jars = new ArrayList<>();

  /** Finds the suite, or throws an exception that says where to get it. */
  public Suite() throws IOException {
    String home = System.getProperty("hotverbs.home");
    Path folder = home == null ? null : Path.of(home, "lib", "conformance");
    if (folder == null || !Files.isDirectory(folder)) {
      throw new IOException(
          "the suite is in lib/conformance of the Hotverbs distribution: unpack that, and run its bin/hotverbs");
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*.jar")) {
      for (Path jar : files) {
        jars.add(jar.toUri().toURL());
      }
    }
  }

  /** Runs every test, and tells of each on another thread as it ends. */
  public void run(DeviceManager manager, String device, String peer, Consumer<Outcome> outcomes)
      throws IOException, InterruptedException {
    AtomicBoolean cancelled = new AtomicBoolean();
    BooleanSupplier isCancelled = cancelled::get;
    Consumer<Map<String, String>> listener =
        fields -> {
          if (!cancelled.get()) {
            outcomes.accept(Outcome.of(fields));
          }
        };
    try (URLClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), new Parent())) {
      FutureTask<Object> tests =
          new FutureTask<>(
              () ->
                  loader
                      .loadClass(RUNNER)
                      .getMethod(
                          "run",
                          DeviceManager.class,
                          String.class,
                          String.class,
                          BooleanSupplier.class,
                          Consumer.class)
                      .invoke(null, manager, device, peer, isCancelled, listener));
      // A thread of its own, since JUnit takes an interrupt as the failure of one test and goes on.
      Thread thread = Threads.daemon("conformance", tests);
      thread.setContextClassLoader(loader);
      thread.start();
      try {
        tests.get();
      } catch (InterruptedException e) {
        cancelled.set(true);
        thread.interrupt();
        thread.join(WIND_UP_MILLIS);
        throw e;
      }
    } catch (ExecutionException e) {
      Throwable cause =
          e.getCause() instanceof InvocationTargetException call ? call.getCause() : e.getCause();
      throw new IOException("the suite did not run; unpack the distribution again: " + cause, e);
    }
  }

  /** Gives the suite the JDK, and the API classes that the running manager uses. */
  private static final class Parent extends ClassLoader {
    Parent() {
      super(getPlatformClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      if (!name.startsWith("org.hotverbs.")) {
        throw new ClassNotFoundException(name);
      }
      return DeviceManager.class.getClassLoader().loadClass(name);
    }
  }
}
