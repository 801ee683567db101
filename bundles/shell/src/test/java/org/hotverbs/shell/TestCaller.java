package org.hotverbs.shell;

import java.io.PrintStream;
import java.nio.file.Path;
import org.hotverbs.manager.DeviceManager;

/** Runs a command as a caller with no terminal would. */
final class TestCaller {
  private TestCaller() {}

  static void run(
      DeviceManager manager, String name, String[] arguments, PrintStream out, PrintStream err) {
    new Commands(manager, Installation.NONE)
        .run(name, arguments, new Caller(out, err, Path.of(""), Caller.Screen.NONE));
  }
}
