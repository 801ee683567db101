package org.hotverbs.channel.internal.loop;

import java.io.IOException;
import org.hotverbs.rdma.RdmaException;

/** Puts failures into words that name the resource which ran out, and the fix. */
public final class Failures {
  private Failures() {}

  /**
   * An {@link IOException} must come from a call that only makes a descriptor. The JDK gives no
   * errno, and its text is in the user's language, so only the call can tell a shortage.
   */
  public static RdmaException of(String what, Throwable thrown) {
    if (thrown instanceof RdmaException known) {
      return known;
    }
    String message = String.valueOf(thrown.getMessage());
    if (thrown instanceof OutOfMemoryError) {
      return new RdmaException(
          RdmaException.Kind.EXHAUSTED, what + ": " + message + "; " + remedy(message), thrown);
    } else if (thrown instanceof IOException) {
      return new RdmaException(
          RdmaException.Kind.EXHAUSTED, what + ": " + message + "; raise ulimit -n", thrown);
    }
    return new RdmaException(
        RdmaException.Kind.FAILED,
        what + ": " + (thrown instanceof IllegalArgumentException ? message : thrown),
        thrown);
  }

  private static String remedy(String outOfMemory) {
    if (outOfMemory.contains("thread")) {
      return "raise ulimit -u, or the container's limit on processes";
    }
    return outOfMemory.contains("direct") ? "raise -XX:MaxDirectMemorySize" : "raise -Xmx";
  }
}
