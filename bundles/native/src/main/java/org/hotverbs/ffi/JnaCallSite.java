package org.hotverbs.ffi;

import com.sun.jna.Native;

/**
 * A template: JNA binds native methods by class, so each function gets a hidden copy of this one.
 */
final class JnaCallSite extends CallSite {
  JnaCallSite() {}

  private static native long three(long a, long b, long c);

  private static native long six(long a, long b, long c, long d, long e, long f);

  private static native long nine(
      long a, long b, long c, long d, long e, long f, long g, long h, long i);

  @Override
  public long call(long a, long b, long c) {
    return three(a, b, c);
  }

  @Override
  public long call(long a, long b, long c, long d, long e, long f) {
    return six(a, b, c, d, e, f);
  }

  @Override
  long callWithNine(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
    return nine(a, b, c, d, e, f, g, h, i);
  }

  @Override
  long callWithErrno(Failure failure, long a, long b, long c, long d, long e, long f) {
    long result = six(a, b, c, d, e, f);
    return failure.is(result) ? negated(Native.getLastError()) : result;
  }
}
