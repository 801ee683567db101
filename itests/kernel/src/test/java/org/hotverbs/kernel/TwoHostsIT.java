package org.hotverbs.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.hotverbs.conformance.Tier;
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
      doctor() { ip netns exec near "$0" doctor "$@"; }
      # Runs a command with the software device udp0 at an address.
      with_udp0() { JAVA_OPTS="$JAVA_OPTS -Dhotverbs.software.devices=udp0=$1:47910" "${@:2}"; }
      """;

  @TempDir Path folder;

  @BeforeEach
  void writeFile() throws IOException {
    Lab.require();
    Tier.requirePrograms("kernel", "nft", "socat");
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
  void aFileArrivesThroughTheOneTcpPort(String listenAt) throws IOException {
    String output =
        run(
            "block_udp; receive %s:7471 inbox; send 10.9.0.2:7471; doctor 10.9.0.2:7471; ip netns exec far ss -Huan"
                .formatted(listenAt));
    assertArrivedIn("inbox");
    assertSays(output, "ok +route +a channel stays on TCP: neither end has an active RDMA NIC");
    assertFalse(
        output.lines().anyMatch(line -> line.contains("UNCONN") && !line.contains("127.0.0.1")),
        output);
  }

  @Test
  void aHostWhoseNicIsOfNoUseStaysOnTcpAndSaysWhy() throws IOException {
    String output =
        run(
            """
            mkdir -p dev sys/class/{infiniband/mlx5_0/ports/1,infiniband_verbs/uverbs0}
            echo mlx5_0 >sys/class/infiniband_verbs/uverbs0/ibdev
            receive 10.9.0.2:7471 inbox
            JAVA_OPTS="-Dhotverbs.upgrade=always -Dhotverbs.sysfs=$PWD/sys -Dhotverbs.dev=$PWD/dev" send 10.9.0.2:7471
            """);
    assertArrivedIn("inbox");
    assertSays(output, "tcp and not on a NIC: .*mlx5_0 has no driver: .*uverbs0 is missing");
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
        // One byte short of a probe with 1,024 bytes.
        "both route replace 10.9.0.0/24 dev eth0 mtu 1071"
      })
  void aPathThatDropsFullPacketsIsNamedWithTheSettingThatMendsIt(String narrowPath)
      throws IOException {
    String output =
        run(
            narrowPath
                + """
        ; with_udp0 10.9.0.2 receive 10.9.0.2:7471 inbox
        if with_udp0 10.9.0.1 send -d udp0 10.9.0.2:7471; then exit 1; fi
        with_udp0 10.9.0.1 send -d udp0 --mtu 512 10.9.0.2:7471
        """);
    assertArrivedIn("inbox");
    assertSays(output, "those that fill the MTU do not.*set hotverbs.fabric.mtu");
  }

  @Test
  void aFirewallIsNamedWithBothAddressesAndThePorts() {
    String output =
        run(
            """
        block_udp; with_udp0 10.9.0.2 receive 10.9.0.2:7471 inbox
        if with_udp0 10.9.0.1 send -d udp0 10.9.0.2:7471; then exit 1; fi
        """);
    assertSays(
        output,
        "10.9.0.1\\) to .*10.9.0.2\\) at MTU 1024: TCP gets through but UDP port 47910 does not");
  }

  @Test
  void anEndThatDemandsRdmaAndHasNoWayOutSaysWhatItLacks() {
    String output =
        run(
            """
        receive 10.9.0.2:7471 inbox
        if send -d soft0 10.9.0.2:7471; then exit 1; fi
        if JAVA_OPTS=-Dhotverbs.fabric.fallback=false send 10.9.0.2:7471; then exit 1; fi
        """);
    assertSays(output, "a device on loopback reaches no other host");
    assertSays(output, "here, no NIC was found, and anything but a NIC is forbidden");
  }

  @Test
  void addressTranslationIsNotGoneAround() throws IOException {
    String output =
        run(
            """
        ip -n near address add 10.9.0.7/24 dev eth0
        ip netns exec near nft 'add table ip t; add chain ip t out { type nat hook postrouting priority 100; }; add rule ip t out ip daddr 10.9.0.2 snat 10.9.0.7'
        receive 10.9.0.2:7471 inbox; send 10.9.0.2:7471; doctor 10.9.0.2:7471
        """);
    assertArrivedIn("inbox");
    assertSays(output, "stays on TCP: a proxy or address translation is on the path");
  }

  @Test
  void aTunnelIsGoneAroundOnlyIfBothEndsAllowThat() throws IOException {
    String output =
        run(
            """
        # Unconnected, or the end that starts first would quit when the other port is unreachable.
        ip netns exec far socat UDP-DATAGRAM:10.9.0.1:9,bind=:9 TUN:10.8.0.2/24,tun-name=vpn0,up &
        ip netns exec near socat UDP-DATAGRAM:10.9.0.2:9,bind=:9 TUN:10.8.0.1/24,tun-name=vpn0,up &
        for host in near far; do until ip -n $host -o address | grep -q 10.8.0; do sleep 0.1; done; done
        allowing() { JAVA_OPTS="$JAVA_OPTS -Dhotverbs.upgrade.bypass=true" "$@"; }
        allowing with_udp0 10.9.0.2 receive 10.8.0.2:7471 inbox
        if with_udp0 10.9.0.1 send -d udp0 10.8.0.2:7471; then exit 1; fi
        allowing with_udp0 10.9.0.1 send -d udp0 10.8.0.2:7471
        """);
    assertArrivedIn("inbox");
    assertSays(output, "runs through the tunnel vpn0.*hotverbs.upgrade.bypass=true");
  }

  @Test
  void aChannelOutlivesTheInterfaceThatItWasDialledThrough() throws IOException {
    String output =
        run(
            """
        ip -n near link add eth1 up type veth peer name eth1 netns far
        ip -n near address add 10.9.1.1/24 dev eth1
        ip -n far address add 10.9.1.2/24 dev eth1
        ip -n far link set eth1 up
        # The first interface carries 8 MB and then nothing.
        ip netns exec far nft 'add table ip t; add chain ip t in { type filter hook input priority 0; }; add rule ip t in iifname eth0 quota over 8 mbytes drop'
        head -c 32M /dev/urandom >file
        with_udp0 10.9.1.2 receive 0.0.0.0:7471 inbox
        send --timeout 6 10.9.0.2:7471
        """);
    assertArrivedIn("inbox");
    assertSays(output, "resumed");
  }

  @Test
  void theTrafficClassComesFromAFlagOrASetting() throws IOException {
    run(
        """
        block_udp; both rule add ipproto udp tos 0x10 lookup main
        JAVA_OPTS=-Dhotverbs.fabric.traffic.class=16 with_udp0 10.9.0.2 receive 10.9.0.2:7471 inbox
        JAVA_OPTS=-Dhotverbs.fabric.traffic.class=8 with_udp0 10.9.0.1 send -d udp0 --traffic-class 0x10 10.9.0.2:7471
        """);
    assertArrivedIn("inbox");
  }
}
