package org.hotverbs.discovery;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/** Reads the ports of a device in {@code class/infiniband}. */
final class Ports {
  private static final Pattern LEADING_NUMBER = Pattern.compile("\\d{1,9}(\\.\\d+)?");
  private static final long LINK_LOCAL_PREFIX = 0xfe80L << 48;

  private Ports() {}

  static List<PortInfo> read(Path folder, @Nullable DeviceInfo known) {
    List<PortInfo> ports = new ArrayList<>();
    for (int number : Sysfs.numbers(folder)) {
      Path port = folder.resolve(Integer.toString(number));
      PortInfo.State state =
          Sysfs.parse(port.resolve("state"), Ports::state).orElse(PortInfo.State.UNKNOWN);
      List<Gid> gids =
          Optional.ofNullable(known)
              .flatMap(device -> device.port(number))
              .filter(before -> before.state() == state)
              .map(PortInfo::gids)
              .orElseGet(() -> gids(port));
      ports.add(
          new PortInfo(
              number,
              state,
              Sysfs.text(port.resolve("phys_state")).orElse(null),
              Sysfs.text(port.resolve("link_layer")).orElse(null),
              Sysfs.parse(port.resolve("rate"), Ports::leadingNumber).orElse(null),
              Sysfs.parse(port.resolve("lid"), Integer::decode).orElse(null),
              null, // Sysfs does not tell the MTU; an open device does.
              gids));
    }
    return ports;
  }

  private static List<Gid> gids(Path port) {
    List<Gid> gids = new ArrayList<>();
    for (int index : Sysfs.numbers(port.resolve("gids"))) {
      Sysfs.parse(port.resolve("gids/" + index), Ports::address)
          .filter(Ports::isInUse)
          .ifPresent(
              address ->
                  gids.add(
                      new Gid(
                          index,
                          address,
                          Sysfs.text(port.resolve("gid_attrs/types/" + index)).orElse(null),
                          Sysfs.text(port.resolve("gid_attrs/ndevs/" + index)).orElse(null))));
    }
    return gids;
  }

  static GidAddress address(String text) {
    return GidAddress.fromBytes(HexFormat.of().parseHex(text.replace(":", "")));
  }

  private static boolean isInUse(GidAddress gid) {
    return gid.interfaceId() != 0 || (gid.prefix() != 0 && gid.prefix() != LINK_LOCAL_PREFIX);
  }

  static PortInfo.State state(String text) {
    return PortInfo.State.values()[
        (int) Math.min(leadingNumber(text), PortInfo.State.UNKNOWN.ordinal())];
  }

  private static double leadingNumber(String text) {
    Matcher number = LEADING_NUMBER.matcher(text);
    if (!number.lookingAt()) {
      throw new NumberFormatException(text);
    }
    return Double.parseDouble(number.group());
  }
}
