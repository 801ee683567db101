package org.hotverbs.ffi;

/**
 * A template: JNA binds native methods by class, so each function gets a hidden copy of this one.
 */
final class JnaCallSite extends CallSite {
  JnaCallSite() {}

  private static native long three(long a, long b, long c);

  private static native long six(long a, long b, long c, long d, long e, long f);

  @Override
  public long call(long a, long b, long c) {
    return three(a, b, c);
  }

  @Override
  public long call(long a, long b, long c, long d, long e, long f) {
    return six(a, b, c, d, e, f);
  }

  @Override
  CallSite keepingErrno() {
    return this;
  }
}
