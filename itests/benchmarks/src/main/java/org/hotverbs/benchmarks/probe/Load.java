package org.hotverbs.benchmarks.probe;

/** Work whose cost is measured. */
interface Load {
  /** Makes at least so many requests or calls, and returns how many. */
  long run(int count);
}
