package org.hotverbs.ffi;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle.AccessMode;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Makes {@link Raw}'s method handles from the fastest means that the JVM allows without a warning.
 * That is {@code sun.misc.Unsafe}, or else one segment over all memory, whose checks are not always
 * inlined, or else {@link AddressSpaceViews}, which cost about 2 ns an access.
 */
final class Accessors {
  private static final int FIRST_JDK_THAT_WARNS = 24;
  private static final @Nullable Object UNSAFE = findUnsafe();
  private static final boolean FOREIGN = UNSAFE == null && Calls.inUse() == Calls.FOREIGN;

  private Accessors() {}

  /** Returns a plain getter or setter, or a long's volatile getter or releasing setter. */
  static MethodHandle of(AccessMode mode, Class<?> primitive) {
    try {
      if (FOREIGN) {
        return Foreign.accessor(mode, primitive);
      }
      return UNSAFE != null ? unsafe(UNSAFE, mode, primitive) : windowed(mode, primitive);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot reach native memory", e);
    }
  }

  /** Returns a handle that takes the source, the target and the length. */
  static MethodHandle copy() {
    MethodType type = methodType(void.class, long.class, long.class, long.class);
    try {
      if (FOREIGN) {
        return Foreign.copy();
      }
      return UNSAFE != null
          ? method(UNSAFE, "copyMemory", type)
          : MethodHandles.lookup().findStatic(AddressSpaceViews.class, "copy", type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot reach native memory", e);
    }
  }

  private static MethodHandle unsafe(Object unsafe, AccessMode mode, Class<?> primitive)
      throws ReflectiveOperationException {
    String name =
        primitive.getName().substring(0, 1).toUpperCase(Locale.ROOT)
            + primitive.getName().substring(1);
    return switch (mode) {
      case GET -> method(unsafe, "get" + name, methodType(primitive, long.class));
      case SET -> method(unsafe, "put" + name, methodType(void.class, long.class, primitive));
      case GET_VOLATILE ->
          method(unsafe, "get" + name + "Volatile", methodType(primitive, Object.class, long.class))
              .bindTo(null);
      case SET_RELEASE ->
          method(
                  unsafe,
                  "putOrdered" + name,
                  methodType(void.class, Object.class, long.class, primitive))
              .bindTo(null);
      default -> throw new IllegalArgumentException("no such accessor: mode=" + mode);
    };
  }

  private static MethodHandle method(Object unsafe, String name, MethodType type)
      throws ReflectiveOperationException {
    return MethodHandles.publicLookup().findVirtual(unsafe.getClass(), name, type).bindTo(unsafe);
  }

  private static MethodHandle windowed(AccessMode mode, Class<?> primitive)
      throws ReflectiveOperationException {
    MethodHandles.Lookup lookup = MethodHandles.lookup();
    MethodHandle access;
    if (primitive != byte.class) {
      access =
          MethodHandles.byteBufferViewVarHandle(primitive.arrayType(), ByteOrder.nativeOrder())
              .toMethodHandle(mode);
    } else if (mode == AccessMode.GET) {
      access = lookup.findVirtual(ByteBuffer.class, "get", methodType(byte.class, int.class));
    } else {
      access =
          MethodHandles.dropReturn(
              lookup.findVirtual(
                  ByteBuffer.class, "put", methodType(ByteBuffer.class, int.class, byte.class)));
    }
    return MethodHandles.foldArguments(
        MethodHandles.filterArguments(
            access,
            1,
            lookup.findStatic(AddressSpaceViews.class, "index", methodType(int.class, long.class))),
        lookup.findStatic(AddressSpaceViews.class, "at", methodType(ByteBuffer.class, long.class)));
  }

  private static @Nullable Object findUnsafe() {
    String usual = Runtime.version().feature() < FIRST_JDK_THAT_WARNS ? "allow" : "warn";
    // The option --sun-misc-unsafe-memory-access sets this.
    if (!System.getProperty("sun.misc.unsafe.memory.access", usual).equals("allow")) {
      return null;
    }
    try {
      Field field =
          Class.forName("sun.misc.Unsafe", true, ClassLoader.getPlatformClassLoader())
              .getDeclaredField("theUnsafe");
      field.setAccessible(true);
      return field.get(null);
    } catch (ReflectiveOperationException | SecurityException withoutJdkUnsupported) {
      return null;
    }
  }
}
