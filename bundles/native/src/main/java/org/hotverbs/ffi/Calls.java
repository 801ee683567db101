package org.hotverbs.ffi;

import java.lang.System.Logger.Level;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The ways to call C. One is chosen for the life of this bundle. */
public enum Calls {
  /** JNA's direct mapping, which every JDK has. */
  JNA,
  /** {@code java.lang.foreign}, from JDK 22 on. */
  FOREIGN;

  /** The system property that overrides the choice: {@code jna} or {@code foreign}. */
  public static final String PROPERTY = "hotverbs.native.calls";

  private static final int FIRST_JDK_WITH_FOREIGN = 22;
  private static final @Nullable Linker FOREIGN_LINKER =
      foreignLinker(System.getProperty(PROPERTY, ""));

  // JNA's own classes tell the cause only the first time, so the outcome is kept.
  private static @Nullable Linker jnaLinker;
  private static @Nullable String jnaFailure;

  public static Calls inUse() {
    return FOREIGN_LINKER != null ? FOREIGN : JNA;
  }

  /**
   * Checks that C can be called. Where it cannot, the other classes of this package fail to
   * initialise, so call this before any of them.
   *
   * @throws RdmaException of the kind {@code UNAVAILABLE}, with the cause and the remedy
   */
  public static void require() {
    linker();
  }

  static Linker linker() {
    return FOREIGN_LINKER != null ? FOREIGN_LINKER : loadJna();
  }

  static String nativeAccessRemedy() {
    return "start the JVM with --enable-native-access="
        + (Calls.class.getModule().isNamed() ? "org.hotverbs.ffi,com.sun.jna" : "ALL-UNNAMED");
  }

  static Throwable rootCause(Throwable thrown) {
    Throwable cause = thrown;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    return cause;
  }

  private static synchronized Linker loadJna() {
    if (jnaFailure != null) {
      throw new RdmaException(RdmaException.Kind.UNAVAILABLE, jnaFailure);
    }
    if (jnaLinker == null) {
      try {
        jnaLinker = JnaLoader.load();
      } catch (RdmaException e) {
        jnaFailure = e.getMessage();
        throw e;
      }
    }
    return jnaLinker;
  }

  private static @Nullable Linker foreignLinker(String wanted) {
    if (wanted.equals("jna")) {
      return null;
    }
    boolean possible = Runtime.version().feature() >= FIRST_JDK_WITH_FOREIGN;
    if (!wanted.isEmpty() && !(possible && wanted.equals("foreign"))) {
      warn(
          "ignoring "
              + PROPERTY
              + "="
              + wanted
              + ": it must be jna, or foreign on JDK 22 and later");
    }
    try {
      return possible ? new ForeignLinker() : null;
    } catch (LinkageError e) {
      warn("calling C through JNA, which is slower; " + nativeAccessRemedy() + ": " + rootCause(e));
      return null;
    }
  }

  private static void warn(String message) {
    System.getLogger(Calls.class.getName()).log(Level.WARNING, message);
  }
}
