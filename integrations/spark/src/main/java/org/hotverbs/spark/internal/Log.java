package org.hotverbs.spark.internal;

import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.hotverbs.rdma.RdmaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/** Spark's log. */
final class Log {
  static final Logger LOG = LoggerFactory.getLogger("org.hotverbs.spark.HotverbsPlugin");

  /** Held here, since the JDK forgets the handlers of a logger that nobody refers to. */
  private static final java.util.logging.Logger HOTVERBS =
      java.util.logging.Logger.getLogger("org.hotverbs");

  static {
    // The rest of Hotverbs logs through the JDK, whose lines Spark would leave unformatted.
    HOTVERBS.addHandler(new SLF4JBridgeHandler());
    HOTVERBS.setUseParentHandlers(false);
  }

  private Log() {}

  /** Returns what a failure says, from beneath the wrappers of futures. */
  static String describe(Throwable failure) {
    Throwable cause = failure;
    while ((cause instanceof CompletionException || cause instanceof ExecutionException)
        && cause.getCause() != null) {
      cause = cause.getCause();
    }
    if (cause instanceof TimeoutException) {
      return "it took too long to start or to look the peer up; raise spark.hotverbs.connectTimeout";
    }
    boolean speaksForItself = cause instanceof RdmaException || cause instanceof Obstacle;
    return speaksForItself ? String.valueOf(cause.getMessage()) : cause.toString();
  }
}
