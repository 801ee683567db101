package org.hotverbs.rdma.urma;

import org.hotverbs.rdma.device.Feature;

/** How registered memory is kept in place. */
public enum Pinning {
  /** The kernel pins it, as it does for any other registration. */
  PINNED,
  /**
   * Something else keeps it resident, such as an NPU's driver. Needs {@link Feature#NON_PINNED}.
   */
  NON_PINNED,
  /**
   * It lies in the {@link UrmaOptions#sharedSegment()}, so nothing is registered. Its descriptor
   * lets a peer read and write <b>all</b> of that segment, for as long as the segment lasts.
   */
  SHARED
}
