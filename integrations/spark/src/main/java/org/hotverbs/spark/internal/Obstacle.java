package org.hotverbs.spark.internal;

/**
 * A reason to leave blocks to Spark that is no fault. Its message names no peer, so that it is
 * logged once for all of them.
 */
final class Obstacle extends RuntimeException {
  private static final long serialVersionUID = 1;

  Obstacle(String reason) {
    super(reason, null, false, false);
  }
}
