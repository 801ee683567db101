package org.hotverbs.stress.fuzz;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.VerbsRegion;

/**
 * Jazzer's target for what people type and peers hand over. Nothing is looked up or connected to.
 */
public final class AddressFuzzer {
  private static final List<String> KEYS =
      List.of(
          Settings.SOFTWARE_DEVICES,
          Settings.SYSFS,
          Settings.DEV,
          Settings.GRACE_MILLIS,
          Settings.MAX_PAUSE_MILLIS,
          Settings.DRIVER_TIMEOUT_MILLIS,
          Settings.RESCAN_MILLIS);

  private AddressFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, StandardCharsets.UTF_8);
    unlessRefused(
        () -> VerbsEndpoint.from(QueueAddress.fromBytes(input)),
        endpoint -> assertArrayEquals(input, endpoint.toAddress().toBytes()));
    unlessRefused(
        () -> VerbsRegion.from(RegionDescriptor.fromBytes(input)),
        region -> {
          assertTrue(region.length() >= 0);
          assertArrayEquals(input, region.toDescriptor().toBytes());
        });
    unlessRefused(
        () -> Addresses.parse(text, Addresses.ROCE_PORT),
        address -> {
          assertTrue(address.isUnresolved());
          assertTrue(text.contains(address.getHostString()) && !address.getHostString().isBlank());
        });
    for (String key : KEYS) {
      unlessRefused(
          () -> Settings.from(asked -> asked.equals(key) ? text : null),
          settings ->
              assertTrue(
                  Stream.of(
                          settings.grace(),
                          settings.maxPause(),
                          settings.driverTimeout(),
                          settings.rescanInterval())
                      .allMatch(time -> time.toMillis() > 0 && time.toDays() <= 1)));
    }
  }

  /**
   * Checks what a parser accepted. Its only other way out is an {@link IllegalArgumentException}.
   */
  static <T> void unlessRefused(Supplier<T> parser, Consumer<T> check) {
    T parsed;
    try {
      parsed = parser.get();
    } catch (IllegalArgumentException refusal) {
      assertNotNull(refusal.getMessage());
      return;
    }
    check.accept(parsed);
  }
}
