package org.hotverbs.ffi;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes memory by address, in native byte order, without allocating. The ordered and
 * atomic accessors need naturally aligned addresses.
 *
 * <p>It needs no {@code sun.misc.Unsafe}: the address space is seen through overlapping byte
 * buffers, one for each GiB that is touched.
 */
public final class Raw {
  private static final int WINDOW_SHIFT = 30;
  private static final int WINDOW_BYTES = 1 << WINDOW_SHIFT;
  private static final int ADDRESS_BITS = 48;

  // Racy, but a buffer's address and capacity are in place before it is stored: see openWindow.
  private static final @Nullable ByteBuffer[] WINDOWS =
      new ByteBuffer[1 << (ADDRESS_BITS - WINDOW_SHIFT)];
  private static final VarHandle INTS =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final byte[] ZEROS = new byte[4096];

  private Raw() {}

  /** Returns the address of a direct buffer's byte 0. The caller keeps the buffer alive. */
  public static long addressOf(ByteBuffer direct) {
    return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }

  /** Returns a buffer in native byte order over memory that it does not own. This allocates. */
  public static ByteBuffer view(long address, int length) {
    return new Pointer(address).getByteBuffer(0, length).order(ByteOrder.nativeOrder());
  }

  public static byte getByte(long address) {
    return window(address).get(index(address));
  }

  public static void putByte(long address, int value) {
    window(address).put(index(address), (byte) value);
  }

  public static short getShort(long address) {
    return window(address).getShort(index(address));
  }

  public static void putShort(long address, int value) {
    window(address).putShort(index(address), (short) value);
  }

  public static int getInt(long address) {
    return window(address).getInt(index(address));
  }

  public static void putInt(long address, int value) {
    window(address).putInt(index(address), value);
  }

  public static long getLong(long address) {
    return window(address).getLong(index(address));
  }

  public static void putLong(long address, long value) {
    window(address).putLong(index(address), value);
  }

  public static int getIntVolatile(long address) {
    return (int) INTS.getVolatile(window(address), index(address));
  }

  public static void putIntRelease(long address, int value) {
    INTS.setRelease(window(address), index(address), value);
  }

  public static long getLongVolatile(long address) {
    return (long) LONGS.getVolatile(window(address), index(address));
  }

  public static void putLongRelease(long address, long value) {
    LONGS.setRelease(window(address), index(address), value);
  }

  /** Stores {@code update} if the word is {@code expected}, and returns what it was. */
  public static long compareAndExchangeLong(long address, long expected, long update) {
    return (long) LONGS.compareAndExchange(window(address), index(address), expected, update);
  }

  public static long getAndAddLong(long address, long addend) {
    return (long) LONGS.getAndAdd(window(address), index(address), addend);
  }

  /** Copies less than 1 GiB. */
  public static void copy(long from, long to, int length) {
    window(to).put(index(to), window(from), index(from), length);
  }

  public static void clear(long address, int length) {
    for (long done = 0; done < length; done += ZEROS.length) {
      long at = address + done;
      window(at).put(index(at), ZEROS, 0, (int) Math.min(ZEROS.length, length - done));
    }
  }

  public static byte[] getBytes(long address, int length) {
    byte[] bytes = new byte[length];
    window(address).get(index(address), bytes);
    return bytes;
  }

  public static void putBytes(long address, byte[] bytes) {
    window(address).put(index(address), bytes);
  }

  /** Reads a C string as UTF-8. */
  public static String getString(long address) {
    return new Pointer(address).getString(0, "UTF-8");
  }

  private static int index(long address) {
    return (int) address & (WINDOW_BYTES - 1);
  }

  private static ByteBuffer window(long address) {
    int number = (int) (address >>> WINDOW_SHIFT);
    ByteBuffer window = WINDOWS[number];
    return window != null ? window : openWindow(number);
  }

  private static ByteBuffer openWindow(int number) {
    ByteBuffer window = view((long) number << WINDOW_SHIFT, Integer.MAX_VALUE);
    VarHandle.releaseFence();
    WINDOWS[number] = window;
    return window;
  }
}
