package org.hotverbs.driver.hns;

import java.util.function.LongSupplier;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/**
 * A context of CANN's runtime, whose calls need it to be the thread's current one. The thread may
 * be the application's, so the context that it had is put back. CANN cannot take one away, so a
 * thread that had none keeps this one.
 */
final class CannContext {
  final CallSite setCurrent;
  private final CallSite getCurrent;
  private final long context;

  /** With the context 0, entering changes nothing. */
  CannContext(SharedLibrary runtime, long context) {
    getCurrent = runtime.function("rtCtxGetCurrent");
    setCurrent = runtime.function("rtCtxSetCurrent");
    this.context = context;
  }

  /** Returns the calling thread's context, or 0. The word is scratch. */
  long current(long word) {
    return (int) getCurrent.call(word) == 0 ? Raw.getLong(word) : 0;
  }

  /** Returns what {@link #leave} needs. It allocates nothing. */
  long enter(long word) {
    long before = context == 0 ? 0 : current(word);
    if (before == context) {
      return 0;
    }
    int error = (int) setCurrent.call(context);
    if (error != 0) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the NPU's CANN context is gone, as after aclrtResetDeviceForce or aclFinalize; bind the device again: error="
              + error);
    }
    return before;
  }

  void leave(long before) {
    if (before != 0) {
      setCurrent.call(before);
    }
  }

  /** Makes a call in this context, and returns its {@code int} result. */
  int call(LongSupplier call) {
    try (Scratch word = new Scratch(Long.BYTES)) {
      long before = enter(word.address());
      try {
        return (int) call.getAsLong();
      } finally {
        leave(before);
      }
    }
  }
}
