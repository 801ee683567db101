package org.hotverbs.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two network namespaces with a switch between them, as two hosts with no RDMA NIC. */
class TwoHostsIT {
  private static final String HOSTS =
      """
      set -e
      cd "$1"
      export HOTVERBS_TOKEN=token JAVA_OPTS=-XX:TieredStopAtLevel=1
      trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
      mount -t tmpfs none /run
      ip link add name switch up type bridge
      number=1
      for host in near far; do
        ip netns add $host
        ip link add name $host up master switch type veth peer name eth0 netns $host
        ip -n $host address add 10.9.0.$((number++))/24 dev eth0
        for link in lo eth0; do ip -n $host link set $link up; done
      done
      both() { ip -n near "$@"; ip -n far "$@"; }
      # The rule that is added last is asked first.
      block_udp() { both rule add ipproto udp blackhole; }
      # receive HOST:PORT FOLDER [FLAG...]
      receive() {
        ip netns exec far timeout 100 "$0" receive --listen "$@" >"$2.log" &
        until grep -qs listening "$2.log"; do kill -0 $!; sleep 0.1; done
      }
      send() { ip netns exec near "$0" send "$@" file; }
      """;

  @TempDir Path folder;

  @BeforeEach
  void writeFile() throws IOException {
    Lab.require();
    Files.writeString(folder.resolve("file"), "across\n".repeat(100_000));
  }

  /** Returns all that the script and its programs have printed. */
  private String run(String script) {
    Program hosts =
        Program.start(
            "env",
            "HOTVERBS_CDS=off",
            "unshare",
            "--net",
            "--mount",
            "bash",
            "-c",
            HOSTS + script,
            Lab.checkout().resolve("runtime/target/hotverbs/bin/hotverbs").toString(),
            folder.toString());
    hosts.succeed(Duration.ofMinutes(2));
    return hosts.output();
  }

  private void assertArrivedIn(String inbox) throws IOException {
    assertEquals(-1, Files.mismatch(folder.resolve("file"), folder.resolve(inbox + "/file")));
  }

  private static void assertSays(String output, String pattern) {
    assertTrue(output.lines().anyMatch(line -> line.matches(".*" + pattern + ".*")), output);
  }

  @ParameterizedTest
  @ValueSource(strings = {"10.9.0.2", "0.0.0.0"})
  void aFileArrivesWithNoSettings(String listenAt) throws IOException {
    String output = run("receive %s:7471 inbox; send 10.9.0.2:7471".formatted(listenAt));
    assertArrivedIn("inbox");
    assertFalse(output.contains("vanish"), output);
  }

  @Test
  void aHostWhoseNicIsOfNoUseBorrowsADeviceAndSaysWhy() throws IOException {
    String output =
        run(
            """
            mkdir -p dev sys/class/{infiniband/mlx5_0/ports/1,infiniband_verbs/uverbs0}
            echo mlx5_0 >sys/class/infiniband_verbs/uverbs0/ibdev
            receive 10.9.0.2:7471 inbox
            JAVA_OPTS="-Dhotverbs.sysfs=$PWD/sys -Dhotverbs.dev=$PWD/dev" send 10.9.0.2:7471
            """);
    assertArrivedIn("inbox");
    assertSays(output, "lent0 and not on a NIC: mlx5_0 has no driver: .*uverbs0 is missing");
  }

  @Test
  void aFileArrivesOverIpv6() throws IOException {
    run(
        """
        ip -n near address add fd00::1/64 dev eth0 nodad
        ip -n far address add fd00::2/64 dev eth0 nodad
        receive [::]:7471 inbox; send [fd00::2]:7471
        """);
    assertArrivedIn("inbox");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ip -n near route replace 10.9.0.0/24 dev eth0 mtu 1000",
        "ip -n far route replace 10.9.0.0/24 dev eth0 mtu 1000",
        // The switch drops what is too long, and tells nobody.
        "both link set eth0 mtu 9000; ip link set near mtu 9000; ip link set far mtu 1000",
        // One byte short of a read's response with 1,024 bytes.
        "both route replace 10.9.0.0/24 dev eth0 mtu 1071"
      })
  void thePathsMtuIsFound(String narrowPath) throws IOException {
    String output = run(narrowPath + "; receive 10.9.0.2:7471 inbox; send 10.9.0.2:7471");
    assertArrivedIn("inbox");
    assertSays(output, "large packets vanish from .*10.9.0.1.* to .*10.9.0.2.* MTU 512");
  }

  @Test
  void aFirewallIsNamedWithBothAddressesAndThePorts() {
    String output =
        run(
            """
            block_udp
            export JAVA_OPTS="$JAVA_OPTS -Dhotverbs.lent.ports=47910-47919"
            receive 10.9.0.2:7471 inbox
            if send 10.9.0.2:7471; then exit 1; fi
            """);
    assertSays(
        output,
        "10.9.0.1\\) to .*10.9.0.2\\) at MTU 1024: TCP gets through but UDP port 47910 does not");
  }

  @Test
  void adviceIsGivenOnceHoweverManyRoutesFail() {
    String output =
        run("block_udp; receive 10.9.0.2:7471 inbox; if send 10.9.0.2:7471; then exit 1; fi");
    assertSays(output, "TCP gets through.*TCP gets through.*hotverbs.lent.ports");
    assertEquals(output.indexOf("firewalls"), output.lastIndexOf("firewalls"), output);
  }

  @Test
  void anEndWithNoWayOutSaysWhatItLacks() {
    String output =
        run(
            """
            receive 10.9.0.2:7471 inbox
            if send -d soft0 10.9.0.2:7471; then exit 1; fi
            if JAVA_OPTS=-Dhotverbs.fabric.fallback=false send 10.9.0.2:7471; then exit 1; fi
            """);
    assertSays(output, "only .soft0. may be used here; a device on loopback reaches no other host");
    assertSays(output, "here, no NIC was found, and software devices are forbidden");
  }

  @Test
  void aFirewallThatPassesOnlyRocesPortIsEnough() throws IOException {
    run(
        """
        block_udp; both rule add ipproto udp dport 4791 lookup main
        receive 10.9.0.2:7471 inbox; send 10.9.0.2:7471
        """);
    assertArrivedIn("inbox");
  }

  @Test
  void aClientThatCannotUseRocesPortLeavesItFree() {
    String output =
        run(
            """
            receive 10.9.0.2:7471 inbox
            if JAVA_OPTS=-Dhotverbs.fabric.fallback=false send 10.9.0.2:7471; then exit 1; fi
            ip netns exec far ss -Huan
            """);
    assertSays(output, "UNCONN.*10.9.0.2:");
    assertFalse(output.contains("10.9.0.2:4791 "), output);
  }

  @Test
  void manyJvmsShareARangeOfPortsUntilItIsFull() throws IOException {
    String output =
        run(
            """
            block_udp; both rule add ipproto udp dport 47910-47911 lookup main
            export JAVA_OPTS="$JAVA_OPTS -Dhotverbs.lent.ports=47910-47911"
            for n in 1 2 3; do receive 10.9.0.2:747$n inbox$n; done
            send 10.9.0.2:7471 & first=$!
            send 10.9.0.2:7472
            wait $first
            if send 10.9.0.2:7473; then exit 1; fi
            """);
    assertArrivedIn("inbox1");
    assertArrivedIn("inbox2");
    assertSays(output, "there, .*10.9.0.2: UDP ports 47910-47911 are all taken");
  }

  @Test
  void theTrafficClassComesFromAFlagOrASetting() throws IOException {
    run(
        """
        block_udp; both rule add ipproto udp tos 0x10 lookup main
        JAVA_OPTS=-Dhotverbs.fabric.traffic.class=16 receive 10.9.0.2:7471 inbox
        JAVA_OPTS=-Dhotverbs.fabric.traffic.class=8 send --traffic-class 0x10 10.9.0.2:7471
        """);
    assertArrivedIn("inbox");
  }
}
