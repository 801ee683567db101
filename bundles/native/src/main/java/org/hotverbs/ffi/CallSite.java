package org.hotverbs.ffi;

import com.sun.jna.Native;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A C function whose arguments and result are integers or pointers. Every one is passed as a {@code
 * long}, which is what a register holds on x86-64 and AArch64; cast an {@code int} result. Calls
 * allocate nothing. One that gives errno costs about 150 ns on any JDK. Thread-safe.
 */
public abstract class CallSite {
  private static final Map<Long, CallSite> BY_ADDRESS = new ConcurrentHashMap<>();

  CallSite() {}

  /** Returns the call site for a function pointer. The first use of an address takes a while. */
  public static CallSite at(long address) {
    if (address == 0) {
      throw new IllegalArgumentException("the function pointer is null");
    }
    return BY_ADDRESS.computeIfAbsent(address, Calls.inUse()::bind);
  }

  public final long call() {
    return call(0, 0, 0);
  }

  public final long call(long a) {
    return call(a, 0, 0);
  }

  public final long call(long a, long b) {
    return call(a, b, 0);
  }

  public abstract long call(long a, long b, long c);

  public final long call(long a, long b, long c, long d) {
    return call(a, b, c, d, 0, 0);
  }

  public abstract long call(long a, long b, long c, long d, long e, long f);

  /** Calls a function that fails with -1 and errno; returns its {@code int} result, or -errno. */
  public final int system(long a, long b, long c) {
    return system(a, b, c, 0, 0, 0);
  }

  /** As {@link #system(long, long, long)}, with six arguments. */
  public final int system(long a, long b, long c, long d, long e, long f) {
    int result = (int) keepingErrno().call(a, b, c, d, e, f);
    return result == -1 ? negatedErrno() : result;
  }

  /** Calls a function that fails with null and errno; returns its pointer, or -errno. */
  public final long create(long a, long b, long c) {
    return create(a, b, c, 0, 0, 0);
  }

  /** As {@link #create(long, long, long)}, with six arguments. */
  public final long create(long a, long b, long c, long d, long e, long f) {
    long result = keepingErrno().call(a, b, c, d, e, f);
    return result == 0 ? negatedErrno() : result;
  }

  /** Returns the same function as a site after whose calls JNA knows errno. */
  abstract CallSite keepingErrno();

  private static int negatedErrno() {
    int errno = Native.getLastError();
    return errno > 0 ? -errno : -Errno.EIO;
  }
}
