package org.hotverbs.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two network namespaces with a cable between them, as two hosts with no RDMA NIC. */
class TwoHostsIT {
  private static final String SCRIPT =
      """
      set -e
      cd "$1"
      export HOTVERBS_TOKEN=token
      mount -t tmpfs none /run
      ip netns add far
      ip link add near type veth peer name far netns far
      ip address add 10.9.0.1/24 dev near
      ip -n far address add 10.9.0.2/24 dev far
      for link in lo near; do ip link set $link up; done
      for link in lo far; do ip -n far link set $link up; done
      ip netns exec far timeout 100 "$0" receive --once --listen 10.9.0.2:7471 inbox >log &
      until grep -q listening log; do kill -0 $!; sleep 0.1; done
      "$0" send 10.9.0.2:7471 file || { kill $!; exit 1; }
      wait $!
      """;

  @Test
  void aFileArrivesWithNoSettings(@TempDir Path folder) throws IOException {
    Lab.require();
    Path file = Files.writeString(folder.resolve("file"), "across\n".repeat(100_000));
    Program.start(
            "unshare",
            "--net",
            "--mount",
            "bash",
            "-c",
            SCRIPT,
            Lab.checkout().resolve("runtime/target/hotverbs/bin/hotverbs").toString(),
            folder.toString())
        .succeed(Duration.ofMinutes(2));
    assertEquals(-1, Files.mismatch(file, folder.resolve("inbox/file")));
  }
}
