package org.hotverbs.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DirectMemoryTest {
  @ParameterizedTest
  @CsvSource({
    "-Xmx1g, 77",
    "-XX:MaxDirectMemorySize=0, 77",
    "-XX:MaxDirectMemorySize=4096, 4096",
    "-XX:MaxDirectMemorySize=1G -XX:MaxDirectMemorySize=160m, 167772160"
  })
  void theLastFlagOrTheHeapIsTheLimit(String arguments, long limit) {
    assertEquals(limit, DirectMemory.limit(List.of(arguments.split(" ")), 77));
  }
}
