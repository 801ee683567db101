package org.hotverbs.shell;

import java.util.Map;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that stand in for the {@code hotverbs.fabric} settings, for one command. */
final class FabricFlags {
  @Option(
      names = "--traffic-class",
      paramLabel = "N",
      description = "The IP traffic class: four times the DSCP, plus the ECN bits.")
  @Nullable String trafficClass;

  @Option(names = "--service-level", paramLabel = "N", description = "The service level, 0 to 15.")
  @Nullable String serviceLevel;

  @Option(
      names = "--pkey",
      paramLabel = "KEY",
      description = "The InfiniBand partition, as 0x8001.")
  @Nullable String partitionKey;

  @Option(names = "--gid-index", paramLabel = "N", description = "The only GID of a NIC to use.")
  @Nullable String gidIndex;

  @Option(names = "--mtu", paramLabel = "BYTES", description = "The largest path MTU to try.")
  @Nullable String mtu;

  FabricOptions options() {
    FabricOptions options = FabricOptions.UNSET;
    options = options.orElse(read("--traffic-class", Settings.TRAFFIC_CLASS, trafficClass));
    options = options.orElse(read("--service-level", Settings.SERVICE_LEVEL, serviceLevel));
    options = options.orElse(read("--pkey", Settings.PARTITION_KEY, partitionKey));
    options = options.orElse(read("--gid-index", Settings.GID_INDEX, gidIndex));
    return options.orElse(read("--mtu", Settings.MTU, mtu));
  }

  /** A flag takes just what its setting takes. */
  private static FabricOptions read(String flag, String setting, @Nullable String text) {
    try {
      return text == null ? FabricOptions.UNSET : Settings.of(Map.of(setting, text)).fabric();
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          String.valueOf(e.getMessage()).replace("setting " + setting, "value " + flag), e);
    }
  }
}
