package org.hotverbs.shell.health;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** What counters mean. InfiniBand names a few, and each kernel driver names the rest itself. */
final class CounterNames {
  /** The counters whose sum, in units of so many bytes or packets, is one figure of traffic. */
  record Sum(int unit, List<String> counters) {}

  // Best first: InfiniBand's, which count data in words; rxe's; soft's; then those of bnxt_re,
  // efa, mana, hns and irdma.
  static final List<Sum> RECEIVED_BYTES =
      List.of(
          words("port_rcv_data_64"),
          words("port_rcv_data"),
          sum("rcvd_bytes"),
          sum("received_bytes"),
          sum("rx_bytes"),
          sum("ip4InOctets", "ip6InOctets"));
  static final List<Sum> SENT_BYTES =
      List.of(
          words("port_xmit_data_64"),
          words("port_xmit_data"),
          sum("sent_bytes"),
          sum("tx_bytes"),
          sum("ip4OutOctets", "ip6OutOctets"));
  static final List<Sum> PACKETS =
      List.of(
          sum("port_rcv_packets_64", "port_xmit_packets_64"),
          sum("port_rcv_packets", "port_xmit_packets"),
          sum("rcvd_pkts", "sent_pkts"),
          sum("received_packets", "sent_packets"),
          sum("rx_pkts", "tx_pkts"),
          sum("rx_packets", "tx_packets"),
          sum("rx_pkt", "tx_pkt"),
          sum("ip4InPkts", "ip6InPkts", "ip4OutPkts", "ip6OutPkts"));

  /** InfiniBand's error counters, by their width in bits. They stop at their maximum. */
  private static final Map<String, Integer> LINK_ERRORS =
      Map.ofEntries(
          Map.entry("symbol_error", 16),
          Map.entry("link_error_recovery", 8),
          Map.entry("link_downed", 8),
          Map.entry("port_rcv_errors", 16),
          Map.entry("port_rcv_remote_physical_errors", 16),
          Map.entry("port_rcv_switch_relay_errors", 16),
          Map.entry("port_xmit_discards", 16),
          Map.entry("port_xmit_constraint_errors", 8),
          Map.entry("port_rcv_constraint_errors", 8),
          Map.entry("local_link_integrity_errors", 4),
          Map.entry("excessive_buffer_overrun_errors", 4),
          Map.entry("VL15_dropped", 16));

  /** These stop too, on a port that has only 32 bits for them. */
  private static final Set<String> LINK_TRAFFIC =
      Set.of(
          "port_rcv_data",
          "port_xmit_data",
          "port_rcv_packets",
          "port_xmit_packets",
          "port_xmit_wait");

  // The patterns match a name in snake case.
  private static final Pattern ERROR =
      Pattern.compile(
          String.join(
              "|",
              "err(s|ors?)?(_|$)",
              "discard|drop|crc|malformed|truncated|no_routes",
              "out_of_|(^|_)oos(_|$)|implicit_nak|missing_resp",
              "unresponsive|impaired|timeout|^rto$|to_retransmits|retrans_segs|adp_retrans|exceed",
              "invalid|nak_inv_|mismatch|no_perm|oflow|unsup_|unaligned"));

  private static final Pattern HARMLESS =
      Pattern.compile(
          String.join(
              "|",
              // What closing a busy queue does.
              "flush",
              // A receiver that is not ready is flow control, until the sender gives up.
              "^(?!.*exceeded).*rnr|out_of_buffer",
              // hns counts the calls that it refuses, and finding a device's limits makes some.
              "(_create|_modify|_alloc|reg|mmap)_err$"));

  private static final Pattern WORD_BREAK = Pattern.compile(" |(?<=[a-z0-9])(?=[A-Z])");

  private CounterNames() {}

  static boolean isError(String counter) {
    String name = WORD_BREAK.matcher(counter).replaceAll("_").toLowerCase(Locale.ROOT);
    return isLinkError(counter) || (ERROR.matcher(name).find() && !HARMLESS.matcher(name).find());
  }

  static boolean isLinkError(String counter) {
    return LINK_ERRORS.containsKey(counter);
  }

  /** Says whether a counter has stopped at its maximum. */
  static boolean isStuck(String counter, long value) {
    long maximum = (1L << LINK_ERRORS.getOrDefault(counter, Integer.SIZE)) - 1;
    return (value == maximum || value == -1)
        && (LINK_TRAFFIC.contains(counter) || isError(counter));
  }

  private static Sum sum(String... counters) {
    return new Sum(1, List.of(counters));
  }

  private static Sum words(String counter) {
    return new Sum(Integer.BYTES, List.of(counter));
  }
}
