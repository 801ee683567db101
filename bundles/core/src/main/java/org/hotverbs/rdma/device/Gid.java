package org.hotverbs.rdma.device;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * One slot of a port's address table. The index can change while the address stays.
 *
 * @param type {@link #ROCE_V2}, {@link #ROCE_V1}, or null if the kernel does not say
 * @param netdev the network interface that the address belongs to
 */
public record Gid(int index, GidAddress address, @Nullable String type, @Nullable String netdev) {
  public static final String ROCE_V2 = "RoCE v2";
  public static final String ROCE_V1 = "IB/RoCE v1";

  /** Best first: RoCE v2, then routable, then IPv4, then the lowest index. */
  public static final Comparator<Gid> PREFERENCE =
      Comparator.comparing((Gid gid) -> !ROCE_V2.equals(gid.type()))
          .thenComparing(gid -> gid.address().isLinkLocal())
          .thenComparing(gid -> !gid.address().isIpv4())
          .thenComparingInt(Gid::index);
}
