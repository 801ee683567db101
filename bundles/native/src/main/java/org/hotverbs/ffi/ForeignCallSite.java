package org.hotverbs.ffi;

import java.lang.invoke.MethodHandle;

/**
 * Calls through {@code java.lang.foreign}. All functions share three handles, which are constants
 * for the compiler. No call is marked critical: that saves 2 ns, and one that blocked would stop
 * the whole JVM.
 */
final class ForeignCallSite extends CallSite {
  private static final MethodHandle THREE = Foreign.downcall(3);
  private static final MethodHandle SIX = Foreign.downcall(6);
  private static final MethodHandle SIX_WITH_ERRNO = Foreign.downcallWithErrno(6);
  private static final long STATE_BYTES = Foreign.callStateBytes();
  private static final CallSite MALLOC = new ForeignCallSite(Foreign.find("malloc"));
  private static final CallSite FREE = new ForeignCallSite(Foreign.find("free"));

  private final Object function;

  ForeignCallSite(long address) {
    function = Foreign.segmentAt(address);
  }

  @Override
  public long call(long a, long b, long c) {
    try {
      return (long) THREE.invokeExact(function, a, b, c);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  @Override
  public long call(long a, long b, long c, long d, long e, long f) {
    try {
      return (long) SIX.invokeExact(function, a, b, c, d, e, f);
    } catch (Throwable thrown) {
      throw Foreign.rethrow(thrown);
    }
  }

  @Override
  long callWithNine(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
    try {
      // Linked at each call, so that programs which never need it do not pay for it at start-up.
      return (long) Foreign.downcall(9).invokeExact(function, a, b, c, d, e, f, g, h, i);
    } catch (Throwable thrown) {
      throw Foreign.rethrow(thrown);
    }
  }

  @Override
  long callWithErrno(Failure failure, long a, long b, long c, long d, long e, long f) {
    // Not a thread-local, which would cost each virtual thread memory that only a collection frees.
    long state = MALLOC.call(STATE_BYTES);
    if (state == 0) {
      return -Errno.ENOMEM;
    }
    try {
      long result = (long) SIX_WITH_ERRNO.invokeExact(function, state, a, b, c, d, e, f);
      return failure.is(result) ? negated(Raw.getInt(state)) : result;
    } catch (Throwable thrown) {
      throw Foreign.rethrow(thrown);
    } finally {
      FREE.call(state);
    }
  }
}
