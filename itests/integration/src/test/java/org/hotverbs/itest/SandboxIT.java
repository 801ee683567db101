package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The software device where socket options are refused or faked. */
@Tag("slow")
class SandboxIT {
  private static final String SOAK =
      "rdma:add peer0 127.0.0.1:0; rdma:soak -d soft0 --peer peer0 --qps 2 --seconds 2; rdma:devices peer0 --json";

  @TempDir Path folder;

  private Program soak(String shm, String... sandbox) throws Exception {
    List<String> command = new ArrayList<>(List.of(sandbox));
    command.addAll(
        List.of(
            "env",
            "HOTVERBS_CDS=off",
            "JAVA_OPTS=-XX:TieredStopAtLevel=1 -Dhotverbs.shm=" + shm,
            Processes.HOTVERBS,
            "-c",
            SOAK));
    Program soak = Program.start(folder, command).finish().succeeded();
    assertTrue(soak.out().contains("0 lost, 0 duplicated, 0 reordered, 0 corrupt"), soak::toString);
    return soak;
  }

  /**
   * Debian's gVisor takes the option for GSO and then refuses it, and gives the caller as every
   * peer.
   */
  @Test
  void underGvisorLongMessagesArriveAndNoMemoryIsSharedOnItsWord() throws Exception {
    Tier.requirePrograms("gVisor", "runsc");
    Program soak = soak("true", "runsc", "--rootless", "--network=none", "do");
    assertTrue(soak.out().contains("\"shm_received_packets\": 0"), soak::toString);
    assertTrue(soak.err().contains("this sandbox does not tell"), soak::toString);
  }

  @Test
  void itWorksWhenEverySocketOptionIsRefused() throws Exception {
    Tier.requirePrograms("refused socket options", "strace");
    soak(
        "false",
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        "calls",
        "-e",
        "trace=setsockopt",
        "-e",
        "inject=setsockopt:error=ENOPROTOOPT");
    assertTrue(
        Files.readString(folder.resolve("calls")).matches("(?s).*IP_MTU_DISCOVER[^\n]*INJECTED.*"));
  }
}
