package org.hotverbs.channel;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.hotverbs.conformance.Tier;
import org.hotverbs.driver.libfabric.LibfabricDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.standin.efa.EfaStandIn;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/**
 * The suites of what a channel offers, on hosts whose only device is libfabric's. The property
 * {@code hotverbs.test.provider} chooses the provider, and {@code efa} runs over the stand-in.
 */
@Tag("slow")
class OnLibfabricTest {
  private static final String PROVIDER = System.getProperty("hotverbs.test.provider", "net");

  private static Map<String, String> hardware = Map.of(Settings.SYSFS, "/nonexistent");

  @BeforeAll
  static void plugIn(@TempDir Path root) throws IOException {
    if (PROVIDER.equals("efa")) {
      EfaStandIn standIn = new EfaStandIn(root);
      standIn.plugIn(true);
      hardware = standIn.settings();
    }
  }

  private static DeviceManager libfabricHost() {
    LibfabricDriver driver =
        new LibfabricDriver(
            Map.of(
                "hotverbs.libfabric.providers",
                PROVIDER.equals("efa") ? PROVIDER : PROVIDER + "@lo"));
    Tier.require(
        "libfabric", driver.unavailableReason().isEmpty(), driver.unavailableReason().orElse(""));
    Map<String, String> settings = new HashMap<>(hardware);
    settings.putAll(
        Map.of(
            Settings.SOFTWARE_DEVICES,
            "",
            Settings.UPGRADE,
            "always",
            "hotverbs.fabric.fallback",
            "false"));
    return DeviceManager.open(Settings.of(settings), List.of(driver));
  }

  @Nested
  class Messages extends MessagesTest {
    @Override
    DeviceManager newHost() {
      return libfabricHost();
    }
  }

  @Nested
  class Streams extends StreamTest {
    @Override
    DeviceManager newHost() {
      return libfabricHost();
    }
  }

  @Nested
  class SharedReceive extends SharedReceiveTest {
    @Override
    DeviceManager newHost() {
      return libfabricHost();
    }
  }

  @Nested
  class Windows extends WindowsTest {
    @Override
    DeviceManager newHost() {
      return libfabricHost();
    }
  }

  @Nested
  class SealedMessages extends MessagesTest {
    @Override
    DeviceManager newHost() {
      return libfabricHost();
    }

    @Override
    boolean encrypts() {
      return true;
    }
  }

  @Nested
  class SealedWindows extends WindowsTest {
    @Override
    DeviceManager newHost() {
      return libfabricHost();
    }

    @Override
    boolean encrypts() {
      return true;
    }
  }
}
