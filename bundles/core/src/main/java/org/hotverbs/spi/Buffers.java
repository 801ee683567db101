package org.hotverbs.spi;

import java.lang.reflect.Method;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** Makes buffers for devices, and refuses those that a device could not use safely. */
public final class Buffers {
  private static final int FIRST_JDK_WITH_ARENAS = 21;

  /**
   * The most bytes that {@link #allocatePages} gives, where pages have 4 KiB. With larger ones it
   * is two pages less than 2 GiB.
   */
  public static final int MAX_ALLOCATION = Integer.MAX_VALUE - 2 * 4096;

  private record SegmentMethods(Method ofBuffer, Method scope) {}

  // Not in a static initialiser, which would fail for good if memory ran out in it.
  private static volatile @Nullable SegmentMethods segmentMethods;

  private Buffers() {}

  /** Returns the size of this host's pages. */
  public static int pageBytes() {
    return PageSize.bytes();
  }

  /**
   * Returns zeroed direct memory that starts at a page and shares its last page with nothing.
   *
   * @throws RdmaException of the kind {@code EXHAUSTED} if there is not enough direct memory
   */
  public static ByteBuffer allocatePages(int length) {
    int page = PageSize.bytes();
    int most = Integer.MAX_VALUE - 2 * page;
    if (length < 1 || length > most) {
      throw new IllegalArgumentException(
          "length must be from 1 to "
              + most
              + "; register larger memory by its address: length="
              + length);
    }
    try {
      // Whole pages, since some devices open a region's pages to the peer in full.
      return ByteBuffer.allocateDirect(((length + page - 1) & -page) + page - 1)
          .alignedSlice(page)
          .slice(0, length);
    } catch (OutOfMemoryError e) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED,
          "cannot allocate " + length + " bytes; raise -XX:MaxDirectMemorySize: " + e.getMessage(),
          e);
    }
  }

  /**
   * Returns a private view of the bytes that remain in a caller's buffer.
   *
   * @throws IllegalArgumentException if the buffer cannot be registered with these rights
   */
  public static ByteBuffer registrable(ByteBuffer buffer, Set<Access> rights) {
    ByteBuffer view = buffer.slice().order(ByteOrder.nativeOrder());
    if (!view.isDirect()) {
      throw new IllegalArgumentException(
          "a heap buffer moves, and cannot be registered: use ByteBuffer.allocateDirect or allocate()");
    }
    if (view.capacity() == 0) {
      throw new IllegalArgumentException(
          "the buffer has no bytes between its position and its limit");
    }
    if (view.isReadOnly()
        && (rights.contains(Access.REMOTE_WRITE) || rights.contains(Access.REMOTE_ATOMIC))) {
      throw new IllegalArgumentException(
          "a read-only buffer cannot be opened to writes or atomics: access=" + rights);
    }
    if (Runtime.version().feature() >= FIRST_JDK_WITH_ARENAS && belongsToCloseableArena(view)) {
      throw new IllegalArgumentException(
          "the buffer's arena could be closed under the device: use Arena.ofAuto(), or registerUnsafe()");
    }
    return view;
  }

  // No public method tells these arenas from the automatic ones, so this goes by the scope's class.
  private static boolean belongsToCloseableArena(ByteBuffer buffer) {
    try {
      SegmentMethods methods = segmentMethods;
      if (methods == null) {
        Class<?> type = Class.forName("java.lang.foreign.MemorySegment");
        methods =
            new SegmentMethods(type.getMethod("ofBuffer", Buffer.class), type.getMethod("scope"));
        segmentMethods = methods;
      }
      Object segment = methods.ofBuffer().invoke(null, buffer);
      String scope = methods.scope().invoke(segment).getClass().getSimpleName();
      return scope.equals("ConfinedSession") || scope.equals("SharedSession");
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("java.lang.foreign is not as in JDK 21", e);
    }
  }
}
