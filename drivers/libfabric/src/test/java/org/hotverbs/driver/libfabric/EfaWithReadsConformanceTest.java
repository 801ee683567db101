package org.hotverbs.driver.libfabric;

class EfaWithReadsConformanceTest extends EfaConformanceTest {
  @Override
  boolean hasReads() {
    return true;
  }
}
