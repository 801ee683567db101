package org.hotverbs.ffi;

import java.nio.charset.StandardCharsets;
import org.hotverbs.rdma.RdmaException;

/** Zeroed native memory for the length of a try block. One thread uses it. */
public final class Scratch implements AutoCloseable {
  private static final CallSite MALLOC = CallSite.at(Calls.linker().find("malloc"));
  private static final CallSite FREE = CallSite.at(Calls.linker().find("free"));

  private long address;

  public Scratch(int bytes) {
    address = MALLOC.call(Math.max(bytes, 1));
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
    FREE.call(address);
    address = 0;
  }
}
