package org.hotverbs.shell;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/**
 * Whoever runs a command, who may sit at the other end of a socket.
 *
 * @param folder what relative paths start from
 */
public record Caller(PrintStream out, PrintStream err, Path folder, Screen screen) {
  /** What a caller's streams lead to. */
  public record Screen(
      boolean outIsTerminal, boolean errIsTerminal, boolean color, boolean unicode) {
    /** The Gogo session's variable that holds one. */
    public static final String VARIABLE = ".screen";

    public static final Screen NONE = new Screen(false, false, false, false);

    public static Screen ofThisProcess() {
      boolean capable = !"dumb".equals(System.getenv("TERM"));
      return new Screen(
          capable && isTerminal(1),
          capable && isTerminal(2),
          Objects.toString(System.getenv("NO_COLOR"), "").isEmpty(),
          "UTF-8".equals(System.getProperty("native.encoding")));
    }

    /** {@code System.console()} cannot tell one stream from another. */
    public static boolean isTerminal(int descriptor) {
      try {
        return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
            .toString()
            .matches("/dev/(pts/|tty|console).*");
      } catch (IOException closed) {
        return false;
      }
    }
  }
}
