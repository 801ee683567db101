package org.hotverbs.agent.internal.hook;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.Map;
import java.util.Set;
import org.hotverbs.agent.internal.socket.Jdk;
import org.hotverbs.agent.internal.socket.Settings;
import org.hotverbs.agent.internal.socket.Sockets;

/** Starts the agent. Until its last step, each hook only passes its call on. */
public final class Installer {
  private static final Set<Integer> KNOWN_JDKS = Set.of(17, 21, 25);

  private Installer() {}

  public static void install(Instrumentation instrumentation)
      throws IOException, ReflectiveOperationException, UnmodifiableClassException {
    if (Linker.isInstalled()) {
      return; // The flag was given twice, as through JAVA_TOOL_OPTIONS and a script.
    }
    Settings settings = Settings.read();
    if (!System.getProperty("os.name").equals("Linux")
        || !KNOWN_JDKS.contains(Runtime.version().feature())) {
      throw new IllegalStateException("it needs JDK 17, 21 or 25 on Linux");
    }
    Set<String> classes = Survey.classesToRewrite();

    Set<Module> own = Set.of(Installer.class.getModule());
    instrumentation.redefineModule(
        Object.class.getModule(),
        Set.of(),
        Map.of("jdk.internal.misc", own, "jdk.internal.access", own),
        Map.of("sun.nio.ch", own),
        Set.of(),
        Map.of());
    Linker.install();
    Rewriter rewriter = new Rewriter(classes);
    instrumentation.addTransformer(rewriter, true);
    for (String name : classes) {
      Class<?> type = Class.forName(name.replace('/', '.'), false, null);
      if (!rewriter.hasRewritten(name)) {
        instrumentation.retransformClasses(type);
      }
      if (!rewriter.hasRewritten(name)) {
        throw new IllegalStateException(
            "it cannot rewrite " + type.getName() + "; name it before other agents");
      }
    }
    Jdk.check();
    Sockets.start(settings);
  }
}
