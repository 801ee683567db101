package org.hotverbs.ffi;

import com.sun.jna.Native;
import java.nio.charset.StandardCharsets;
import org.hotverbs.rdma.RdmaException;

/** Zeroed native memory for the length of a try block. One thread uses it. */
public final class Scratch implements AutoCloseable {
  private long address;

  public Scratch(int bytes) {
    address = Native.malloc(Math.max(bytes, 1));
    if (address == 0) {
      throw new RdmaException(RdmaException.Kind.EXHAUSTED, "out of native memory: bytes=" + bytes);
    }
    Raw.clear(address, bytes);
  }

  /** Returns the text as a C string in UTF-8. */
  public static Scratch of(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    Scratch scratch = new Scratch(bytes.length + 1);
    Raw.putBytes(scratch.address, bytes);
    return scratch;
  }

  public long address() {
    return address;
  }

  @Override
  public void close() {
    Native.free(address);
    address = 0;
  }
}
