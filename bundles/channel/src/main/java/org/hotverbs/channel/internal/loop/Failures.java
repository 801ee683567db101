package org.hotverbs.channel.internal.loop;

import java.io.IOException;
import org.hotverbs.rdma.RdmaException;

/** Puts failures into words that name the resource which ran out, and the fix. */
public final class Failures {
  private Failures() {}

  public static RdmaException of(String what, Throwable thrown) {
    if (thrown instanceof RdmaException known) {
      return known;
    }
    String message = String.valueOf(thrown.getMessage());
    if (thrown instanceof OutOfMemoryError) {
      return new RdmaException(
          RdmaException.Kind.EXHAUSTED, what + ": " + message + "; " + remedy(message), thrown);
    } else if (lacksDescriptors(thrown)) {
      return new RdmaException(
          RdmaException.Kind.EXHAUSTED, what + ": " + message + "; raise ulimit -n", thrown);
    }
    return new RdmaException(
        RdmaException.Kind.FAILED,
        what + ": " + (thrown instanceof IllegalArgumentException ? message : thrown),
        thrown);
  }

  /** The JDK gives no errno, only the C library's words for it. */
  public static boolean lacksDescriptors(Throwable thrown) {
    return thrown instanceof IOException
        && String.valueOf(thrown.getMessage()).contains("Too many open files");
  }

  private static String remedy(String outOfMemory) {
    if (outOfMemory.contains("thread")) {
      return "raise ulimit -u, or the container's limit on processes";
    }
    return outOfMemory.contains("direct") ? "raise -XX:MaxDirectMemorySize" : "raise -Xmx";
  }
}
