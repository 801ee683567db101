package org.hotverbs.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The soft driver on the host against the kernel's rxe2, over a tap device, in one boot. */
class WireIT {
  private static final Duration TIMEOUT = Duration.ofMinutes(15);

  private static Path results;

  @BeforeAll
  static void runTheLab() throws IOException {
    Lab.require();
    results = Files.createTempDirectory(Lab.checkout().resolve("itests/kernel/target"), "wire");
    List<String> command =
        new ArrayList<>(
            List.of(
                "unshare",
                "--net",
                "bash",
                "itests/kernel/src/test/resources/wire/host.sh",
                results.toString()));
    command.addAll(Lab.java(WireExercise.class));
    Program.start(command).succeed(TIMEOUT);
  }

  @Test
  void everyOpcodeCompletesInBothDirections() throws IOException {
    Properties counters = countersOf("clean");
    for (String name : List.of("icrc_errors", "malformed_packets", "send_errors")) {
      assertEquals("0", counters.getProperty(name), name);
    }
  }

  @Test
  void everyOpcodeCompletesDespiteLossAndReordering() throws IOException {
    Properties counters = countersOf("lossy");
    for (String name : List.of("retransmitted_packets", "out_of_sequence_requests")) {
      assertTrue(Long.parseLong(counters.getProperty(name)) > 0, name);
    }
    String queues = Files.readString(results.resolve("qdisc.log"));
    assertEquals(
        2,
        Pattern.compile("qdisc netem .*\n.*dropped [1-9]").matcher(queues).results().count(),
        queues);
  }

  @Test
  void pingpongCompletesAgainstTheCProgram() throws IOException {
    outputOf("pingpong");
    String server = Files.readString(results.resolve("ibv_rc_pingpong.log"));
    assertTrue(server.contains("1000 iters in"), server);
  }

  @Test
  void tsharkDecodesEveryOpcodeFromBothEndsAndFindsNothingMalformed() {
    // These two guess at protocols inside the payload, and now and then take test data for theirs.
    String packets =
        Program.start(
                "tshark",
                "-n",
                "-r",
                results.resolve("wire.pcapng").toString(),
                "--disable-protocol",
                "rpcordma",
                "--disable-heuristic",
                "eth_over_ib",
                "-T",
                "fields",
                "-E",
                "separator=/s",
                "-e",
                "ip.src",
                "-e",
                "infiniband.bth.opcode",
                "-e",
                "_ws.malformed")
            .succeed(TIMEOUT);
    Set<String> expected = new TreeSet<>();
    for (int opcode = 0; opcode <= 20; opcode++) {
      expected.add("10.78.0.1 " + opcode);
      expected.add("10.78.0.2 " + opcode);
    }
    assertEquals(expected, new TreeSet<>(packets.lines().map(String::strip).toList()));
  }

  private static Properties countersOf(String step) throws IOException {
    Properties counters = new Properties();
    counters.load(new StringReader(outputOf(step)));
    return counters;
  }

  private static String outputOf(String step) throws IOException {
    String output = Files.readString(results.resolve(step + ".log"));
    assertEquals("0", Files.readString(results.resolve(step + ".status")).strip(), output);
    return output;
  }
}
