package org.hotverbs.ffi;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.Buffer;
import java.nio.ByteBuffer;

/** Reaches C through {@code java.lang.foreign}, which needs no library of its own. */
final class ForeignLinker implements Linker {
  private final MethodHandle addressOfPosition;
  private final MethodHandle view;

  /** Throws a {@code LinkageError} if the JVM denies this module native access. */
  ForeignLinker() {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      lookup.ensureInitialized(ForeignCallSite.class);
      Class<?> segment = Foreign.type("MemorySegment");
      addressOfPosition =
          MethodHandles.filterReturnValue(
              lookup.findStatic(segment, "ofBuffer", methodType(segment, Buffer.class)),
              lookup.findVirtual(segment, "address", methodType(long.class)));
      view =
          MethodHandles.filterReturnValue(
              Foreign.slice(),
              lookup.findVirtual(segment, "asByteBuffer", methodType(ByteBuffer.class)));
    } catch (ReflectiveOperationException e) {
      throw Foreign.unusable(e);
    }
  }

  @Override
  public long find(String symbol) {
    return Foreign.find(symbol);
  }

  @Override
  public CallSite bind(long address) {
    return new ForeignCallSite(address);
  }

  @Override
  public long addressOf(ByteBuffer direct) {
    if (!direct.isDirect()) {
      throw new IllegalArgumentException("a heap buffer has no address");
    }
    try {
      return (long) addressOfPosition.invokeExact((Buffer) direct.duplicate().clear());
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  @Override
  public ByteBuffer view(long address, int length) {
    try {
      return (ByteBuffer) view.invokeExact(address, (long) length);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }
}
