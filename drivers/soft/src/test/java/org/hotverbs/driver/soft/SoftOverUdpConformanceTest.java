package org.hotverbs.driver.soft;

import java.util.Map;

class SoftOverUdpConformanceTest extends SoftConformanceTest {
  @Override
  SoftDriver driver() {
    return new SoftDriver(Map.of("hotverbs.shm", " False "));
  }
}
