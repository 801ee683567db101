package org.hotverbs.ffi;

import java.lang.System.Logger.Level;
import java.lang.invoke.MethodHandles;

/** The ways to call C. One is chosen for the life of this bundle. */
public enum Calls {
  /** JNA's direct mapping, which every JDK has. */
  JNA,
  /** {@code java.lang.foreign}, from JDK 22 on. */
  FOREIGN;

  /** The system property that overrides the choice: {@code jna} or {@code foreign}. */
  public static final String PROPERTY = "hotverbs.native.calls";

  private static final int FIRST_JDK_WITH_FOREIGN = 22;
  private static final Calls IN_USE = choose(System.getProperty(PROPERTY, ""));

  public static Calls inUse() {
    return IN_USE;
  }

  CallSite bind(long address) {
    return this == FOREIGN ? new ForeignCallSite(address) : JnaBinder.bind(address);
  }

  private static Calls choose(String wanted) {
    if (wanted.equals("jna")) {
      return JNA;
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
    if (!possible) {
      return JNA;
    }
    try {
      MethodHandles.lookup().ensureInitialized(ForeignCallSite.class);
      return FOREIGN;
    } catch (IllegalAccessException | LinkageError e) {
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      warn(
          "calling C through JNA, which is slower; on a module path, add org.hotverbs.ffi to --enable-native-access: "
              + cause);
      return JNA;
    }
  }

  private static void warn(String message) {
    System.getLogger(Calls.class.getName()).log(Level.WARNING, message);
  }
}
