package org.hotverbs.netty.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoopBudgetTest {
  @ParameterizedTest
  @CsvSource({"1024, 128", "24, 3", "1048576, 256", "4, 1"})
  void theLoopsLeaveHalfOfALimitedDirectMemoryToNetty(long directMebibytes, long mebibytes) {
    assertEquals(mebibytes << 20, LoopBudget.bytes(1 << 30, 2, directMebibytes << 20));
  }
}
