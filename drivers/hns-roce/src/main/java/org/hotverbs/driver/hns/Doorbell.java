package org.hotverbs.driver.hns;

import java.lang.invoke.VarHandle;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/** Rings send doorbells, which neither rdma_lite nor HCCP does. Any thread may ring. */
final class Doorbell {
  private final CallSite send;
  private final CannContext context;
  private final long stream;

  Doorbell(SharedLibrary runtime, CannContext context, long stream) {
    send = runtime.function("rtRDMADBSend");
    this.context = context;
    this.stream = stream;
  }

  /** The word is the caller's own scratch. */
  void ring(int index, long value, long word) {
    VarHandle.fullFence(); // The libraries have no barrier between the slots and the doorbell.
    long before = context.enter(word);
    int error = (int) send.call(index, value, stream);
    context.leave(before);
    if (error != 0) {
      throw new RdmaException(RdmaException.Kind.FAILED, "rtRDMADBSend failed: error=" + error);
    }
  }
}
