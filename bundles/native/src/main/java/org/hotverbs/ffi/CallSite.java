package org.hotverbs.ffi;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A C function whose arguments and result are integers or pointers. Every one is passed as a {@code
 * long}, which is what a register holds on x86-64 and AArch64; cast an {@code int} result. Calls
 * allocate nothing, with one exception: from JDK 22 on, the JDK makes two small objects for a call
 * that gives errno, until its best compiler has been at work. Thread-safe.
 */
public abstract class CallSite {
  /** How a function says that it has failed and set errno. */
  enum Failure {
    MINUS_ONE,
    NULL;

    boolean is(long result) {
      return this == NULL ? result == 0 : (int) result == -1;
    }
  }

  private static final Map<Long, CallSite> BY_ADDRESS = new ConcurrentHashMap<>();

  CallSite() {}

  /** Returns the call site for a function pointer. The first use of an address takes a while. */
  public static CallSite at(long address) {
    if (address == 0) {
      throw new IllegalArgumentException("the function pointer is null");
    }
    return BY_ADDRESS.computeIfAbsent(address, Calls.linker()::bind);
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

  /** Calls with nine words, as a function needs that takes structs by value. It may allocate. */
  public final long call(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
    return callWithNine(a, b, c, d, e, f, g, h, i);
  }

  abstract long callWithNine(
      long a, long b, long c, long d, long e, long f, long g, long h, long i);

  /** Calls a function that fails with -1 and errno; returns its {@code int} result, or -errno. */
  public final int system(long a, long b, long c) {
    return system(a, b, c, 0, 0, 0);
  }

  /** As {@link #system(long, long, long)}, with six arguments. */
  public final int system(long a, long b, long c, long d, long e, long f) {
    return (int) callWithErrno(Failure.MINUS_ONE, a, b, c, d, e, f);
  }

  /** Calls a function that fails with null and errno; returns its pointer, or -errno. */
  public final long create(long a, long b, long c) {
    return create(a, b, c, 0, 0, 0);
  }

  /** As {@link #create(long, long, long)}, with six arguments. */
  public final long create(long a, long b, long c, long d, long e, long f) {
    return callWithErrno(Failure.NULL, a, b, c, d, e, f);
  }

  /** Returns the function's result, or {@link #negated} errno if that result is a failure. */
  abstract long callWithErrno(Failure failure, long a, long b, long c, long d, long e, long f);

  static int negated(int errno) {
    return errno > 0 ? -errno : -Errno.EIO;
  }
}
