package org.hotverbs.netty.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoopBudgetTest {
  @ParameterizedTest
  @CsvSource({
    "-Xss1m, 256",
    "-XX:MaxDirectMemorySize=24m, 3",
    "-XX:MaxDirectMemorySize=25165824, 3",
    "-XX:MaxDirectMemorySize=1G, 128",
    "-XX:MaxDirectMemorySize=1t, 256",
    "-XX:MaxDirectMemorySize=4096k, 1",
    "-XX:MaxDirectMemorySize=8m -XX:MaxDirectMemorySize=64m, 8"
  })
  void theLoopsLeaveHalfOfALimitedDirectMemoryToNetty(String arguments, long mebibytes) {
    assertEquals(mebibytes << 20, LoopBudget.bytes(1 << 30, 2, List.of(arguments.split(" "))));
  }
}
