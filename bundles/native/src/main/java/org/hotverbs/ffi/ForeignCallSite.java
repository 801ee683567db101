package org.hotverbs.ffi;

import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/**
 * Calls through {@code java.lang.foreign}. All functions share two handles, which are constants for
 * the compiler. No call is marked critical: that saves 2 ns, and one that blocked would stop the
 * whole JVM.
 *
 * <p>A call that needs errno goes through JNA, since the JDK allocates to capture it unless its
 * best compiler has been at work.
 */
final class ForeignCallSite extends CallSite {
  private static final MethodHandle THREE = Foreign.downcall(3);
  private static final MethodHandle SIX = Foreign.downcall(6);

  private final long address;
  private final Object function;
  private volatile @Nullable CallSite throughJna;

  ForeignCallSite(long address) {
    this.address = address;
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
  CallSite keepingErrno() {
    CallSite bound = throughJna;
    return bound != null ? bound : bindThroughJna();
  }

  private synchronized CallSite bindThroughJna() {
    CallSite bound = throughJna;
    if (bound == null) {
      bound = JnaBinder.bind(address);
      throughJna = bound;
    }
    return bound;
  }
}
