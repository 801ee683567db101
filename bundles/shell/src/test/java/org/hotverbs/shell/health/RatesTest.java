package org.hotverbs.shell.health;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.junit.jupiter.api.Test;

class RatesTest {
  private static final PortInfo PORT =
      new PortInfo(1, PortInfo.State.ACTIVE, null, null, null, null, null, List.of());

  private static List<Reading> reading(long seconds, long words, long packets, long errors) {
    return List.of(
        new Reading(
            DeviceInfo.builder("a\033" + "long".repeat(9), DeviceInfo.Subsystem.INFINIBAND).build(),
            PORT,
            Map.of(
                "port_rcv_data",
                words,
                "port_rcv_packets",
                packets,
                "port_xmit_packets",
                packets,
                "symbol_error",
                errors),
            seconds * 1_000_000_000));
  }

  private final List<Rates> busy =
      Rates.between(reading(0, 0, 0, 1), reading(2, 25_000_000_000L, 999_990, 5));

  @Test
  void dataIsCountedInWordsAndAResetIsNoRate() {
    assertEquals(
        new Rates(busy.get(0).device(), 1, PortInfo.State.ACTIVE, 5e10, null, 999_990.0, 2, 5),
        busy.get(0));
    assertEquals(0.0, Rates.between(reading(0, 9, 9, 9), reading(1, 0, 0, 0)).get(0).packets());
  }

  @Test
  void aScreenFitsEightyColumnsAndGraphsItsHistory() {
    RatesView view = new RatesView(true, false, true);
    IntStream.range(0, 30)
        .forEach(i -> view.lines(Rates.between(reading(0, 0, 0, 0), reading(1, 0, 0, 0))));
    List<String> lines = view.lines(busy);
    assertEquals(
        "~glonglonglonglong/1 ACTIVE   50.0G       -   1.0M      2      5 ▁▁▁▁▁▁▁▁▁▁▁▁▁█",
        lines.get(1));
    assertTrue(lines.stream().allMatch(line -> line.length() <= 80));
  }

  @Test
  void onlyATerminalThatWantsColourGetsEscapes() {
    assertTrue(new RatesView(true, true, true).lines(busy).get(1).startsWith("\033[31m"));
    RatesView pipe = new RatesView(false, true, true);
    assertTrue(String.join("", pipe.lines(busy)).matches("[ -~]+"));
    assertEquals(1, pipe.lines(busy).size());
  }
}
