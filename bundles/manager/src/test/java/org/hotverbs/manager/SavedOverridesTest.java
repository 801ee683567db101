package org.hotverbs.manager;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What operators choose outlives the manager. */
class SavedOverridesTest {
  @TempDir Path state;

  private DeviceManager start() {
    return DeviceManager.open(
        Settings.of(
            Map.of(
                Settings.STATE,
                state.toString(),
                Settings.SYSFS,
                "/nonexistent",
                Settings.SOFTWARE_DEVICES,
                "a=127.0.0.1:0,b=127.0.0.1:0")),
        List.of(new IdleDriver("soft", 1)));
  }

  private List<String> devicesAtTheNextStart() {
    try (DeviceManager manager = start()) {
      return manager.statuses().stream()
          .map(status -> status.info().name() + " " + status.driver())
          .toList();
    }
  }

  @Test
  void eachChoiceAndItsUndoingIsKept() {
    try (DeviceManager manager = start()) {
      manager.remove("a");
      manager.unbind("b");
      manager.add("c", new InetSocketAddress("127.0.0.1", 0));
    }
    assertEquals(List.of("b null", "c soft"), devicesAtTheNextStart());
    try (DeviceManager manager = start()) {
      manager.bind("b", "soft");
      manager.remove("c");
    }
    assertEquals(List.of("b soft"), devicesAtTheNextStart());
  }

  @Test
  void versionOneOpensAndAnotherIsLeftAlone() throws IOException {
    Path file =
        Files.writeString(
            state.resolve("choices.properties"),
            "version=1\nsoftware.a=\nunbound.b=true\nsoftware.c=[127.0.0.1]\\:0\ndriver.c=soft\n");
    assertEquals(List.of("b null", "c soft"), devicesAtTheNextStart());
    Files.writeString(file, "version=2\n");
    assertTrue(
        assertThrows(IllegalArgumentException.class, this::start)
            .getMessage()
            .contains("newer release"));
    assertEquals("version=2\n", Files.readString(file));
  }
}
