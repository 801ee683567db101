package org.hotverbs.ffi;

import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;

/**
 * Calls through {@code java.lang.foreign}. All functions share three handles, which are constants
 * for the compiler. No call is marked critical: one that blocked would stop the whole JVM.
 */
final class ForeignCallSite extends CallSite {
  private static final MethodHandle THREE = Foreign.downcall(3, false);
  private static final MethodHandle SIX = Foreign.downcall(6, false);
  private static final MethodHandle SIX_KEEPING_ERRNO = Foreign.downcall(6, true);

  private static final int CALL_STATE_BYTES = 16;
  // A buffer and its segment. They are of the JDK's classes, so that a thread that outlives this
  // bundle does not keep it.
  private static final ThreadLocal<Map.Entry<ByteBuffer, Object>> CALL_STATE =
      ThreadLocal.withInitial(
          () -> {
            ByteBuffer buffer =
                ByteBuffer.allocateDirect(CALL_STATE_BYTES).order(ByteOrder.nativeOrder());
            return Map.entry(buffer, Foreign.segmentOf(buffer));
          });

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
  long callKeepingErrno(long a, long b, long c, long d, long e, long f) {
    try {
      return (long)
          SIX_KEEPING_ERRNO.invokeExact(function, CALL_STATE.get().getValue(), a, b, c, d, e, f);
    } catch (Throwable thrown) {
      throw Foreign.rethrow(thrown);
    }
  }

  @Override
  int errno() {
    return CALL_STATE.get().getKey().getInt(0);
  }
}
