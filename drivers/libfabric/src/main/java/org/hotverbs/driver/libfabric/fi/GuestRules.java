package org.hotverbs.driver.libfabric.fi;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;

/** Keeps libfabric and its providers from taking over the process. */
final class GuestRules {
  private static final SharedLibrary LIBC = SharedLibrary.libc();
  private static final CallSite SIGACTION = LIBC.function("sigaction");
  private static final int SIGACTION_BYTES = 256;

  /** SIGINT, SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV and SIGTERM. */
  private static final List<Integer> SIGNALS = List.of(2, 4, 6, 7, 8, 11, 15);

  private static final Map<String, String> VARIABLES =
      Map.of(
          // These libraries would replace the handlers with which the JVM checks for null.
          "IPATH_NO_BACKTRACE",
          "1",
          "HFI_NO_BACKTRACE",
          "1",
          // So would the shm endpoint that efa opens for its own host.
          "FI_EFA_ENABLE_SHM_TRANSFER",
          "0",
          // The cache of registrations would rewrite the code of munmap.
          "FI_MR_CACHE_MONITOR",
          "disabled",
          // A build for GPUs would load their libraries.
          "FI_HMEM",
          "system",
          // Above this, efa spends a round trip on each message. A full piece is just over its
          // default.
          "FI_EFA_INTER_MAX_MEDIUM_MESSAGE_SIZE",
          Integer.toString(Endpoint.MESSAGE_BYTES));

  private GuestRules() {}

  /**
   * Loads and starts the library. Should it replace a signal's handler all the same, that is put
   * back.
   */
  static <T> T load(Supplier<T> loading) {
    VARIABLES.forEach(GuestRules::setUnlessSet);
    // Before Linux 5.13, efa would abort the process at a fork.
    if (System.getProperty("os.version").matches("([34]\\.|5\\.(\\d|1[0-2])\\b).*")) {
      setUnlessSet("FI_EFA_FORK_SAFE", "1");
    }
    try (Scratch before = new Scratch(SIGNALS.size() * SIGACTION_BYTES)) {
      for (int i = 0; i < SIGNALS.size(); i++) {
        SIGACTION.call(SIGNALS.get(i), 0, before.address() + (long) i * SIGACTION_BYTES);
      }
      try {
        return loading.get();
      } finally {
        for (int i = 0; i < SIGNALS.size(); i++) {
          SIGACTION.call(SIGNALS.get(i), before.address() + (long) i * SIGACTION_BYTES, 0);
        }
      }
    }
  }

  private static void setUnlessSet(String variable, String value) {
    try (Scratch name = Scratch.of(variable);
        Scratch text = Scratch.of(value)) {
      Errno.check("setenv", LIBC.function("setenv").system(name.address(), text.address(), 0));
    }
  }
}
