package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This process's network namespace and a second one, joined by a veth pair or by a path with a
 * delay.
 */
final class TwoHosts implements AutoCloseable {
  static final String FAR_ADDRESS = "10.77.0.2";

  private final Child far;
  private final @Nullable Child delay;

  TwoHosts(Path work, int roundTripMillis) throws IOException {
    far = new Child(Map.of(), List.of("unshare", "--net", "sh", "-c", "echo up; exec cat"));
    far.readUntil("up");
    if (roundTripMillis == 0) {
      delay = null;
      run(List.of(), "ip link add near type veth peer name far");
    } else {
      delay =
          new Child(
              Map.of(),
              List.of(
                  work.resolve("delay").toString(),
                  "near",
                  "far",
                  Integer.toString(500 * roundTripMillis)));
      delay.readUntil("up");
      // Large packets keep the program that delays them from being the limit.
      run(List.of(), "ip link set near mtu 65000 && ip link set far mtu 65000");
    }
    run(
        List.of(),
        "ip link set far netns "
            + far.pid()
            + " && ip address add 10.77.0.1/24 dev near && ip link set near up");
    run(
        atFarHost(),
        "ip address add " + FAR_ADDRESS + "/24 dev far && ip link set far up && ip link set lo up");
  }

  /** Returns the words that run a program on the second host. */
  List<String> atFarHost() {
    return List.of("nsenter", "--net", "--target", Long.toString(far.pid()));
  }

  @Override
  public void close() throws IOException {
    run(List.of(), "ip link delete near");
    if (delay != null) {
      delay.kill();
    }
    far.kill();
  }

  private static void run(List<String> wrapper, String line) throws IOException {
    try (Child shell =
        new Child(
            Map.of(), Stream.concat(wrapper.stream(), Stream.of("sh", "-c", line)).toList())) {
      shell.finish();
    }
  }
}
