package org.hotverbs.channel.internal.link;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.util.OptionalInt;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.FabricOptions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinkSpecTest {
  private static final FabricOptions ALL_SET =
      FabricOptions.builder()
          .trafficClass(106)
          .serviceLevel(3)
          .partitionKey(0x8001)
          .gidIndex(2)
          .build();

  @ParameterizedTest
  @CsvSource({"SOFTWARE, false, false", "ROCE, true, false", "INFINIBAND, true, true"})
  void aPortTakesTheOptionsThatApplyToItsFabric(
      PortAddress.Fabric fabric, boolean hasGids, boolean hasPartitions) {
    PortAddress port = new PortAddress("nic0", 1, fabric, InetAddress.getLoopbackAddress(), false);
    LinkSpec spec = LinkSpec.of(port, ALL_SET, 1, true, false);
    ContextOptions context = spec.port().contextOptions().build();
    assertEquals(106, spec.options().trafficClass());
    assertEquals(3, spec.options().serviceLevel());
    assertEquals(hasGids ? ALL_SET.gidIndex() : OptionalInt.empty(), context.gidIndex());
    assertEquals(
        hasPartitions ? ALL_SET.partitionKey() : OptionalInt.empty(), context.partitionKey());
  }
}
