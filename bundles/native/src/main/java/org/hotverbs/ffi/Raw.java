package org.hotverbs.ffi;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle.AccessMode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * Reads and writes memory by address, in native byte order, without allocating. The ordered and
 * atomic accessors need naturally aligned addresses.
 *
 * <p>The common accessors compile to one instruction each: see {@link Accessors}.
 */
public final class Raw {
  private static final Linker LINKER = Calls.linker();
  private static final MethodHandle GET_BYTE = Accessors.of(AccessMode.GET, byte.class);
  private static final MethodHandle PUT_BYTE = Accessors.of(AccessMode.SET, byte.class);
  private static final MethodHandle GET_SHORT = Accessors.of(AccessMode.GET, short.class);
  private static final MethodHandle PUT_SHORT = Accessors.of(AccessMode.SET, short.class);
  private static final MethodHandle GET_INT = Accessors.of(AccessMode.GET, int.class);
  private static final MethodHandle PUT_INT = Accessors.of(AccessMode.SET, int.class);
  private static final MethodHandle GET_LONG = Accessors.of(AccessMode.GET, long.class);
  private static final MethodHandle PUT_LONG = Accessors.of(AccessMode.SET, long.class);
  private static final MethodHandle GET_LONG_VOLATILE =
      Accessors.of(AccessMode.GET_VOLATILE, long.class);
  private static final MethodHandle PUT_LONG_RELEASE =
      Accessors.of(AccessMode.SET_RELEASE, long.class);
  private static final MethodHandle COPY = Accessors.copy();
  private static final byte[] ZEROS = new byte[4096];

  private Raw() {}

  /** Returns the address of a direct buffer's byte 0. The caller keeps the buffer alive. */
  public static long addressOf(ByteBuffer direct) {
    return LINKER.addressOf(direct);
  }

  /** Returns a buffer in native byte order over memory that it does not own. This allocates. */
  public static ByteBuffer view(long address, int length) {
    return AddressSpaceViews.view(address, length);
  }

  public static byte getByte(long address) {
    try {
      return (byte) GET_BYTE.invokeExact(address);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static void putByte(long address, int value) {
    try {
      PUT_BYTE.invokeExact(address, (byte) value);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static short getShort(long address) {
    try {
      return (short) GET_SHORT.invokeExact(address);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static void putShort(long address, int value) {
    try {
      PUT_SHORT.invokeExact(address, (short) value);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static int getInt(long address) {
    try {
      return (int) GET_INT.invokeExact(address);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static void putInt(long address, int value) {
    try {
      PUT_INT.invokeExact(address, value);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static long getLong(long address) {
    try {
      return (long) GET_LONG.invokeExact(address);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static void putLong(long address, long value) {
    try {
      PUT_LONG.invokeExact(address, value);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static int getIntVolatile(long address) {
    return (int)
        AddressSpaceViews.INTS.getVolatile(
            AddressSpaceViews.at(address), AddressSpaceViews.index(address));
  }

  public static void putIntRelease(long address, int value) {
    AddressSpaceViews.INTS.setRelease(
        AddressSpaceViews.at(address), AddressSpaceViews.index(address), value);
  }

  public static long getLongVolatile(long address) {
    try {
      return (long) GET_LONG_VOLATILE.invokeExact(address);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static void putLongRelease(long address, long value) {
    try {
      PUT_LONG_RELEASE.invokeExact(address, value);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  /**
   * Stores {@code update} if the word is {@code expected}, and returns what it was. If it was not,
   * this is only a read, which earlier stores may pass.
   */
  public static long compareAndExchangeLong(long address, long expected, long update) {
    return (long)
        AddressSpaceViews.LONGS.compareAndExchange(
            AddressSpaceViews.at(address), AddressSpaceViews.index(address), expected, update);
  }

  public static long getAndSetLong(long address, long value) {
    return (long)
        AddressSpaceViews.LONGS.getAndSet(
            AddressSpaceViews.at(address), AddressSpaceViews.index(address), value);
  }

  public static long getAndAddLong(long address, long addend) {
    return (long)
        AddressSpaceViews.LONGS.getAndAdd(
            AddressSpaceViews.at(address), AddressSpaceViews.index(address), addend);
  }

  /** Copies at most 1 GiB less 8 bytes. */
  public static void copy(long from, long to, int length) {
    try {
      COPY.invokeExact(from, to, (long) length);
    } catch (Throwable e) {
      throw Foreign.rethrow(e);
    }
  }

  public static void clear(long address, int length) {
    for (long done = 0; done < length; done += ZEROS.length) {
      long at = address + done;
      AddressSpaceViews.at(at)
          .put(AddressSpaceViews.index(at), ZEROS, 0, (int) Math.min(ZEROS.length, length - done));
    }
  }

  public static byte[] getBytes(long address, int length) {
    byte[] bytes = new byte[length];
    AddressSpaceViews.at(address).get(AddressSpaceViews.index(address), bytes);
    return bytes;
  }

  public static void putBytes(long address, byte[] bytes) {
    AddressSpaceViews.at(address).put(AddressSpaceViews.index(address), bytes);
  }

  /** Reads a C string as UTF-8. */
  public static String getString(long address) {
    int length = 0;
    while (getByte(address + length) != 0) {
      length++;
    }
    return new String(getBytes(address, length), StandardCharsets.UTF_8);
  }
}
