package org.hotverbs.channel.internal.upgrade;

import java.net.Inet4Address;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.hotverbs.channel.internal.wire.PortAddress;

/** A way between two hosts that might work. */
public record Route(PortAddress here, PortAddress there) {
  private static final Comparator<Route> LIKELIEST_FIRST =
      Comparator.comparing(Route::isMixed)
          .thenComparing(route -> route.here.address().isLinkLocalAddress())
          .thenComparingInt(route -> -route.commonPrefix());

  /** Pairs each port here with those there that it might reach, the nearest addresses first. */
  static List<Route> between(List<PortAddress> here, List<PortAddress> there, boolean oneHost) {
    return here.stream()
        .flatMap(from -> there.stream().map(to -> new Route(from, to)))
        .filter(route -> route.isPossible(oneHost))
        .sorted(LIKELIEST_FIRST)
        .toList();
  }

  /** Returns whether it joins a NIC and a software device. */
  boolean isMixed() {
    return here.fabric() != there.fabric();
  }

  public boolean usesSoftware() {
    return here.isSoftware() || there.isSoftware();
  }

  public boolean isLoopback() {
    return here.address().isLoopbackAddress();
  }

  /** Returns whether its packets may go over UDP, which is slower than TCP and needs asking for. */
  public boolean allowsUdp() {
    return (here.isSoftware() && here.named()) || (there.isSoftware() && there.named());
  }

  public boolean isPossible(boolean oneHost) {
    return (!usesSoftware() || allowsUdp() || (oneHost && !isMixed()))
        && (!isMixed() || (here.speaksRoce() && there.speaksRoce() && !isLoopback()))
        && here.address().getClass() == there.address().getClass()
        && isLoopback() == there.address().isLoopbackAddress()
        && (oneHost || !isLoopback())
        && (!here.speaksRoce()
            || here.address().isLinkLocalAddress() == there.address().isLinkLocalAddress());
  }

  /**
   * Counts the equal bits at the start of the addresses, up to those of a common subnet. All common
   * subnets count alike, so that the order of the ports decides among them.
   */
  private int commonPrefix() {
    byte[] mine = here.address().getAddress();
    int byteAt = Arrays.mismatch(mine, there.address().getAddress());
    int subnetBytes = here.address() instanceof Inet4Address ? 3 : 8;
    if (byteAt < 0 || byteAt >= subnetBytes) {
      return Integer.MAX_VALUE;
    }
    return byteAt * Byte.SIZE
        + Integer.numberOfLeadingZeros((mine[byteAt] ^ there.address().getAddress()[byteAt]) << 24);
  }

  @Override
  public String toString() {
    return here + " to " + there;
  }
}
