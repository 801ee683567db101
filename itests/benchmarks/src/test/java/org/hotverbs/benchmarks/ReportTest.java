package org.hotverbs.benchmarks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

class ReportTest {
  @Test
  void aRowComparesMediansAndIsJudgedByItsJdksTarget() {
    Samples samples =
        new Samples(
            List.of(
                "25\tbatch\t90",
                "25\tbatch\t24",
                "25\tbatch\t20",
                "25\tc.batch\t3",
                "25\tc.batch\t5",
                "17\tbatch\t24",
                "17\tc.batch\t4",
                "17\tsingle\t1"));
    assertEquals(
        List.of(
            "| Post and poll, 32 a call, against C | 25 | 3 | 24.0 ns (20.0–90.0) | 4.0 ns (3.0–5.0) | +20.0 ns | ≤ 10: **missed** |",
            "| Post and poll, 32 a call, against C | 17 | 1 | 24.0 ns (24.0–24.0) | 4.0 ns (4.0–4.0) | +20.0 ns | ≤ 30: met |"),
        Report.table(samples).lines().skip(2).toList());
    assertEquals(Optional.empty(), Chart.draw(samples));
  }

  @Test
  void oneRoundThatLosesChannelsMissesTheTarget() {
    Samples samples =
        new Samples(
            List.of(
                "25\tfailover.lost.10000\t0",
                "25\tfailover.lost.10000\t0",
                "25\tfailover.lost.10000\t1883",
                "25\tfailover.lost.1000\t0"));
    List<String> rows = Report.table(samples).lines().skip(2).toList();
    assertEquals(1, rows.size());
    assertTrue(rows.get(0).endsWith("| 1,883 at worst | ≤ 0: **missed** |"), rows.get(0));
  }

  @Test
  void barsAreToScale() throws Exception {
    String svg =
        Chart.draw(new Samples(List.of("25\tshm.rate\t1234567", "25\tucx.shm.tag_rate\t308641.75")))
            .orElseThrow();
    NodeList bars =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(new ByteArrayInputStream(svg.getBytes(StandardCharsets.UTF_8)))
            .getElementsByTagName("rect");
    assertEquals("440.0", ((Element) bars.item(1)).getAttribute("width"));
    assertEquals("110.0", ((Element) bars.item(2)).getAttribute("width"));
    assertTrue(svg.contains(">1,230,000<"), svg);
  }
}
