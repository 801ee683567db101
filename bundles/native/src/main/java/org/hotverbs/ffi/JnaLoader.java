package org.hotverbs.ffi;

import java.io.File;
import java.security.CodeSource;
import java.util.stream.Stream;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * Loads JNA, or says why it cannot be used. It names JNA's classes only as text, so that it links
 * whichever JNA the application has brought.
 */
final class JnaLoader {
  private static final String OLDEST = "5.13.0";
  private static final String FOLDER = "jna.tmpdir";
  private static final String OR_FOREIGN =
      "; or run on JDK 22 or later without -D" + Calls.PROPERTY + "=jna, which needs no JNA";

  private JnaLoader() {}

  /**
   * Returns a linker that works.
   *
   * @throws RdmaException with the cause and the remedy
   */
  static Linker load() {
    Class<?> jna = find("Native");
    if (jna == null) {
      throw unusable("JNA is missing: add net.java.dev.jna:jna-jpms " + OLDEST + " or later", null);
    }
    if (!takesSymbolProviders()) {
      throw unusable(
          describe(jna)
              + " is too old: raise the application's net.java.dev.jna:jna to "
              + OLDEST
              + " or later, or exclude it",
          null);
    }
    boolean homeless = giveHomelessUserAFolder();
    try {
      return new JnaLinker();
    } catch (VirtualMachineError shortage) {
      throw shortage;
    } catch (Error e) { // JNA throws a bare Error for a library of another version.
      if (Calls.rootCause(e) instanceof IllegalCallerException) {
        throw new RdmaException(
            RdmaException.Kind.UNAVAILABLE,
            "this JVM denies native calls; " + Calls.nativeAccessRemedy(),
            e);
      }
      throw unusable(
          describe(jna)
              + " cannot load its native library ("
              + Calls.rootCause(e).toString().strip()
              + "): set -Djna.tmpdir to a folder that this user may write and that is not mounted noexec,"
              + " or set -Djna.boot.library.path to a folder that holds this JNA's libjnidispatch.so",
          e);
    } finally {
      if (homeless) {
        System.clearProperty(FOLDER);
      }
    }
  }

  /**
   * For a user id with no name, {@code user.home} is "?", and JNA would make that folder in the
   * current one.
   */
  private static boolean giveHomelessUserAFolder() {
    if (!"?".equals(System.getProperty("user.home"))
        || System.getProperty(FOLDER) != null
        || System.getenv("XDG_CACHE_HOME") != null) {
      return false;
    }
    File home = new File(System.getenv().getOrDefault("HOME", ""));
    System.setProperty(
        FOLDER,
        home.canWrite()
            ? new File(home, ".cache/JNA/temp").getPath()
            : System.getProperty("java.io.tmpdir"));
    return true;
  }

  /**
   * Asks a class that every JNA has, since a newer jar further down the path would add the rest.
   */
  private static boolean takesSymbolProviders() {
    Class<?> library = find("Library");
    return library != null
        && Stream.of(library.getFields())
            .anyMatch(field -> field.getName().equals("OPTION_SYMBOL_PROVIDER"));
  }

  private static @Nullable Class<?> find(String name) {
    try {
      return Class.forName("com.sun.jna." + name, false, JnaLoader.class.getClassLoader());
    } catch (ClassNotFoundException absent) {
      return null;
    }
  }

  private static String describe(Class<?> jna) {
    CodeSource source = jna.getProtectionDomain().getCodeSource();
    String version = jna.getPackage().getImplementationVersion();
    return (version == null ? "JNA" : "JNA " + version)
        + (source == null ? "" : " from " + source.getLocation());
  }

  private static RdmaException unusable(String problem, @Nullable Throwable cause) {
    return new RdmaException(RdmaException.Kind.UNAVAILABLE, problem + OR_FOREIGN, cause);
  }
}
