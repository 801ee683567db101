package org.hotverbs.ffi;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * The parts of {@code java.lang.foreign} that are used, by reflection: this code is built for 17.
 */
final class Foreign {
  private Foreign() {}

  /** Returns a handle that takes a function's segment and so many longs, and returns a long. */
  static MethodHandle downcall(int arguments) {
    try {
      return erased(link(arguments));
    } catch (ReflectiveOperationException e) {
      throw unusable(e);
    }
  }

  /**
   * As {@link #downcall}, with one more long after the segment: the address of {@link
   * #callStateBytes} bytes. On Linux they are errno alone.
   */
  static MethodHandle downcallWithErrno(int arguments) {
    try {
      Object capture =
          type("Linker$Option")
              .getMethod("captureCallState", String[].class)
              .invoke(null, (Object) new String[] {"errno"});
      return erased(
          MethodHandles.filterArguments(
              link(arguments, capture),
              1,
              MethodHandles.insertArguments(slice(), 1, callStateBytes())));
    } catch (ReflectiveOperationException e) {
      throw unusable(e);
    }
  }

  static long callStateBytes() {
    try {
      Object layout = type("Linker$Option").getMethod("captureStateLayout").invoke(null);
      return (long) type("MemoryLayout").getMethod("byteSize").invoke(layout);
    } catch (ReflectiveOperationException e) {
      throw unusable(e);
    }
  }

  /** Returns the address of one of the C library's own functions. */
  static long find(String symbol) {
    try {
      Object lookup = type("Linker").getMethod("defaultLookup").invoke(nativeLinker());
      Optional<?> found =
          (Optional<?>) type("SymbolLookup").getMethod("find", String.class).invoke(lookup, symbol);
      Object function =
          found.orElseThrow(() -> new LinkageError("the C library has no function " + symbol));
      return (long) type("MemorySegment").getMethod("address").invoke(function);
    } catch (ReflectiveOperationException e) {
      throw unusable(e);
    }
  }

  /** Returns a handle that makes a segment from an address and a length. */
  static MethodHandle slice() throws ReflectiveOperationException {
    Class<?> segment = type("MemorySegment");
    return MethodHandles.publicLookup()
        .findVirtual(segment, "asSlice", MethodType.methodType(segment, long.class, long.class))
        .bindTo(everything());
  }

  private static MethodHandle link(int arguments, Object... options)
      throws ReflectiveOperationException {
    Class<?> option = type("Linker$Option");
    Class<?> layout = type("MemoryLayout");
    Class<?> descriptor = type("FunctionDescriptor");
    Object word = type("ValueLayout").getField("JAVA_LONG").get(null);
    Object[] words = (Object[]) Array.newInstance(layout, arguments);
    Arrays.fill(words, word);
    Object signature =
        descriptor.getMethod("of", layout, layout.arrayType()).invoke(null, word, words);
    Object[] typed = Arrays.asList(options).toArray((Object[]) Array.newInstance(option, 0));
    return (MethodHandle)
        type("Linker")
            .getMethod("downcallHandle", descriptor, option.arrayType())
            .invoke(nativeLinker(), signature, typed);
  }

  private static Object nativeLinker() throws ReflectiveOperationException {
    return type("Linker").getMethod("nativeLinker").invoke(null);
  }

  private static MethodHandle erased(MethodHandle handle) {
    return handle.asType(handle.type().erase());
  }

  /** Returns an accessor of a primitive, whose first argument is an address. */
  static MethodHandle accessor(VarHandle.AccessMode mode, Class<?> primitive)
      throws ReflectiveOperationException {
    boolean plain = mode == VarHandle.AccessMode.GET || mode == VarHandle.AccessMode.SET;
    String name =
        "JAVA_"
            + primitive.getName().toUpperCase(Locale.ROOT)
            + (plain && primitive != byte.class ? "_UNALIGNED" : "");
    Class<?> layout = type("ValueLayout");
    VarHandle handle =
        (VarHandle) layout.getMethod("varHandle").invoke(layout.getField(name).get(null));
    return handle.toMethodHandle(mode).bindTo(everything());
  }

  /** Returns a handle that takes two addresses and a length. */
  static MethodHandle copy() throws ReflectiveOperationException {
    Class<?> segment = type("MemorySegment");
    MethodHandle copy =
        MethodHandles.publicLookup()
            .findStatic(
                segment,
                "copy",
                MethodType.methodType(
                    void.class, segment, long.class, segment, long.class, long.class));
    Object all = everything();
    return MethodHandles.insertArguments(copy, 2, all).bindTo(all);
  }

  private static Object everything() throws ReflectiveOperationException {
    return type("MemorySegment")
        .getMethod("reinterpret", long.class)
        .invoke(segmentAt(0), Long.MAX_VALUE);
  }

  static Object segmentAt(long address) {
    try {
      return type("MemorySegment").getMethod("ofAddress", long.class).invoke(null, address);
    } catch (ReflectiveOperationException e) {
      throw unusable(e);
    }
  }

  /** Throws what a method handle threw, which is never a checked exception. */
  static RuntimeException rethrow(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    throw thrown instanceof RuntimeException unchecked
        ? unchecked
        : new IllegalStateException(thrown);
  }

  static Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName("java.lang.foreign." + name);
  }

  static LinkageError unusable(ReflectiveOperationException cause) {
    return new LinkageError("java.lang.foreign cannot be used", cause);
  }
}
