package org.hotverbs.rdma.urma;

import java.util.Objects;
import org.hotverbs.rdma.ContextOptions;
import org.jspecify.annotations.Nullable;

/**
 * URMA's part of {@link ContextOptions}. Contexts of one device, EID and direction share one of the
 * library's, which is counted and ends with the last of them.
 *
 * @param pathType for imports of queues, or null for the driver's setting
 * @param sharedSegment registered once for all who share the context; the first to name one sets it
 */
public record UrmaOptions(
    Direction direction, @Nullable PathType pathType, @Nullable SharedSegment sharedSegment) {
  /** Which traffic a context is for. It keeps the two apart, and changes no request. */
  public enum Direction {
    HOST_TO_DEVICE,
    DEVICE_TO_DEVICE
  }

  /** The transport path to a peer. Which one works depends on the EID and the fabric. */
  public enum PathType {
    /** RTP. */
    RELIABLE,
    /** CTP. */
    COMPACT
  }

  /**
   * Memory that is registered without pinning. <b>Nothing can be checked:</b> what requests name in
   * it must be resident.
   */
  public record SharedSegment(long address, long length) {
    public SharedSegment {
      if (address <= 0 || length <= 0 || address + length < 0) {
        throw new IllegalArgumentException(
            "not a range of memory: address=0x" + Long.toHexString(address) + " length=" + length);
      }
    }
  }

  public UrmaOptions {
    Objects.requireNonNull(direction, "direction");
  }

  public static UrmaOptions of(Direction direction) {
    return new UrmaOptions(direction, null, null);
  }

  public UrmaOptions over(PathType path) {
    return new UrmaOptions(direction, path, sharedSegment);
  }

  public UrmaOptions sharing(long address, long length) {
    return new UrmaOptions(direction, pathType, new SharedSegment(address, length));
  }
}
