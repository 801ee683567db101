package org.hotverbs.driver.hns;

import org.hotverbs.standin.ascend.StandInNpu;

class AscendPoolConformanceTest extends AscendConformanceTest {
  @Override
  int pageBytes() {
    return StandInNpu.POOL_PAGE;
  }
}
