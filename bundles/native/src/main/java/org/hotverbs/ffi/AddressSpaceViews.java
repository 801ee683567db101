package org.hotverbs.ffi;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * The address space as overlapping byte buffers, one for each GiB that is touched. This works on
 * any JDK.
 */
final class AddressSpaceViews {
  static final VarHandle INTS =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
  static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private static final int SHIFT = 30;
  private static final int ADDRESS_BITS = 48;

  /** The longest buffer that {@code java.lang.foreign} makes. */
  private static final int BYTES = Integer.MAX_VALUE - 8;

  // Racy, but a buffer's address and capacity are in place before it is stored: see open.
  private static final @Nullable ByteBuffer[] ALL = new ByteBuffer[1 << (ADDRESS_BITS - SHIFT)];

  private AddressSpaceViews() {}

  static ByteBuffer view(long address, int length) {
    return Calls.linker().view(address, length).order(ByteOrder.nativeOrder());
  }

  static ByteBuffer at(long address) {
    int number = (int) (address >>> SHIFT);
    ByteBuffer window = ALL[number];
    return window != null ? window : open(number);
  }

  static int index(long address) {
    return (int) address & ((1 << SHIFT) - 1);
  }

  static void copy(long from, long to, long length) {
    at(to).put(index(to), at(from), index(from), (int) length);
  }

  private static ByteBuffer open(int number) {
    ByteBuffer window = view((long) number << SHIFT, BYTES);
    VarHandle.releaseFence();
    ALL[number] = window;
    return window;
  }
}
