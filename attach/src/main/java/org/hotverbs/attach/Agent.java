package org.hotverbs.attach;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The one class that a JVM keeps for good after an attach. It serves later releases too, so the
 * names in it must stay.
 */
public final class Agent {
  static final String SERVER_JAR = "hotverbs-attach.jar";
  static final String ERROR_FILE = "error";

  private Agent() {}

  /** Leaves a failure in a file, since the JVM would print it to the program's own output. */
  public static void agentmain(String argument, Instrumentation instrumentation)
      throws IOException {
    Path folder = Path.of(argument);
    URL[] jar = {folder.resolve(SERVER_JAR).toUri().toURL()};
    URLClassLoader loader = new URLClassLoader(jar, ClassLoader.getPlatformClassLoader());
    try {
      loader
          .loadClass("org.hotverbs.attach.AgentServer")
          .getMethod("start", Path.class, Instrumentation.class, URLClassLoader.class)
          .invoke(null, folder, instrumentation, loader);
    } catch (ReflectiveOperationException | LinkageError e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      loader.close();
      Files.writeString(
          folder.resolve(ERROR_FILE),
          cause instanceof IOException ? String.valueOf(cause.getMessage()) : cause.toString());
    }
  }
}
