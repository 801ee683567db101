package org.hotverbs.agent;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;

/**
 * The only class of the jar that a program can see. The rest lies in a folder of the jar, and has a
 * class loader of its own. This one is compiled for Java 8, to say so on a JDK that is too old.
 */
public final class Agent {
  private static final String FOLDER = "META-INF/hotverbs-agent/";
  private static final int JAVA_17_CLASSES = 61;

  private Agent() {}

  /**
   * Whatever is in the way, the program runs. A logger would start before the program has set it
   * up.
   */
  public static void premain(String argument, Instrumentation instrumentation) {
    try {
      if (Double.parseDouble(System.getProperty("java.class.version")) < JAVA_17_CLASSES) {
        throw new IllegalStateException("it needs JDK 17, 21 or 25");
      } else if (argument != null && !argument.isEmpty()) {
        throw new IllegalArgumentException(
            "-javaagent takes no argument here; use -Dhotverbs.agent.ports and -Dhotverbs.agent.targets");
      }
      URL jar = Agent.class.getProtectionDomain().getCodeSource().getLocation();
      URL[] folder = {URI.create("jar:" + jar + "!/" + FOLDER).toURL()};
      ClassLoader platform =
          (ClassLoader) ClassLoader.class.getMethod("getPlatformClassLoader").invoke(null);
      new URLClassLoader(folder, platform)
          .loadClass("org.hotverbs.agent.internal.hook.Installer")
          .getMethod("install", Instrumentation.class)
          .invoke(null, instrumentation);
    } catch (Exception | LinkageError e) {
      Throwable cause =
          e instanceof InvocationTargetException && e.getCause() != null ? e.getCause() : e;
      boolean ownWords =
          cause instanceof IllegalStateException || cause instanceof IllegalArgumentException;
      System.err.println(
          "hotverbs-agent: all connections stay on TCP: "
              + (ownWords ? cause.getMessage() : cause));
    }
  }
}
