package org.hotverbs.channel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.driver.hns.HnsRoceDriver;
import org.hotverbs.driver.urma.UrmaDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.spi.Driver;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.StandInNpu;
import org.hotverbs.standin.urma.UrmaStandIn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Channels on the stand-ins for URMA, and for an Ascend, which has no shared receive queue. */
class VendorDriversTest {
  @TempDir Path root;

  @Test
  void urma() throws Exception {
    Map<String, String> library = UrmaStandIn.get().settings();
    UrmaStandIn.plugInto(root.resolve("sys"), root.resolve("dev"));
    echoThroughAnUnbind(new UrmaDriver(library), UrmaStandIn.DEVICE);
  }

  @Test
  void ascend() throws Exception {
    Map<String, String> library = AscendStandIn.get().settings();
    AscendStandIn.plugInto(root.resolve("sys"));
    echoThroughAnUnbind(
        new HnsRoceDriver(library, List.of(new StandInNpu(StandInNpu.DIRECT_PAGE))),
        AscendStandIn.DEVICE);
  }

  @Test
  void ascendThroughHccp() throws Exception {
    AscendStandIn.plugInto(root.resolve("sys"));
    echoThroughAnUnbind(
        new HnsRoceDriver(AscendStandIn.get().settings(), List.of()), AscendStandIn.DEVICE);
  }

  private void echoThroughAnUnbind(Driver driver, String device) throws Exception {
    Settings settings =
        Settings.of(
            Map.of(
                Settings.SYSFS,
                root.resolve("sys").toString(),
                Settings.DEV,
                root.resolve("dev").toString(),
                Settings.SOFTWARE_DEVICES,
                ""));
    try (DeviceManager manager = DeviceManager.open(settings, List.of(driver));
        Endpoint endpoint =
            Endpoint.open(
                manager, ChannelOptions.builder().timeout(Hosts.SOON).devices(device).build())) {
      Listener listener = endpoint.listen(0);
      Channel client = endpoint.connect("127.0.0.1", listener.address().getPort());
      Channel server = listener.accept(Hosts.SOON);
      for (int i = 0; i < 300; i++) {
        client.send(Hosts.mixed(i), Hosts.SOON);
        if (i == 150) {
          manager.unbind(device);
          manager.bind(device, driver.name());
        }
        server.send(server.receive(Hosts.SOON), Hosts.SOON);
        assertEquals(Hosts.mixed(i), client.receive(Hosts.SOON));
      }
      assertEquals(device, client.device());
      assertTrue(client.failovers() > 0);
    }
  }
}
