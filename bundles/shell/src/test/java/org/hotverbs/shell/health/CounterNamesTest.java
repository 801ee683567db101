package org.hotverbs.shell.health;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The names are Linux's, from under drivers/infiniband: hw/mlx5/counters.c, hw/irdma/verbs.c,
 * hw/bnxt_re/hw_counters.c, hw/mana/counters.c, hw/hns/hns_roce_main.c and
 * sw/rxe/rxe_hw_counters.c.
 */
class CounterNamesTest {
  private static final long STOPPED = 0xffff_ffffL;

  private static List<String> names(String list) {
    return List.of(list.split(", *", -1));
  }

  private static Reading reading(int second, long value, List<String> names) {
    Map<String, Long> counters = new TreeMap<>();
    names.forEach(name -> counters.put(name, value));
    return new Reading(
        DeviceInfo.builder("nic0", DeviceInfo.Subsystem.INFINIBAND).build(),
        new PortInfo(1, PortInfo.State.ACTIVE, null, null, null, null, null, List.of()),
        counters,
        second * 1_000_000_000L);
  }

  private static Rates rates(long from, long to, String list) {
    return Rates.between(
            List.of(reading(0, from, names(list))), List.of(reading(1, to, names(list))))
        .get(0);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      value = {
        "mlx5 | out_of_sequence, packet_seq_err, implied_nak_seq_err, local_ack_timeout_err, req_remote_invalid_request, req_transport_retries_exceeded, req_rnr_retries_exceeded, roce_adp_retrans, rx_icrc_encapsulated"
            + " | out_of_buffer, rnr_nak_retry_err, resp_cqe_flush_error, duplicate_request, np_cnp_sent, rp_cnp_ignored, roce_slow_restart, rx_write_requests",
        "irdma | ip4InDiscards, ip6InTruncatedPkts, ip4OutNoRoutes, rxVlanErrors, tcpRetransSegs, RetransSegs, InProtoErrors, Nak Sequence Error, RTO, Rcvd Out of order packets, CRC errors"
            + " | ip4InOctets, ip4InReasmRqd, cnpIgnored, RxECNMrkd, iwRdmaInv, RNR received, ord limit count",
        "bnxt_re | max_retry_exceeded, to_retransmits, missing_resp, rx_roce_discards, seq_err_naks_rcvd, res_exceeds_wqe, res_length_mismatch, res_rx_no_perm, res_irrq_oflow, res_unsup_opcode, res_unaligned_atomic, oos_drop_count"
            + " | rx_out_of_buffer, rnr_naks_rcvd, dup_req, active_qps, rx_roce_good_pkts",
        "mana | requester_timeout, requester_oos_nak, responder_oos, requester_implicit_nak, nak_inv_req, nak_inv_read, requester_retries_exceeded, requester_rnr_nak_retries_exceeded, total_fatal_error"
            + " | requester_rnr_nak, responder_dup_request, received_cnps, num_qps_congested, current_rate",
        "hns | rx_err_pkt, tx_err_pkt, trp_get_mpt_err_pkt, cmds_err"
            + " | qp_create_err, qp_modify_err, mr_reg_err, mmap_err, uctx_alloc_err, rx_cnp_pkt, aeqe",
        "rxe | rcvd_seq_err, retry_exceeded_err, retry_rnr_exceeded_err, out_of_seq_request, send_err"
            + " | ack_deferred, rcvd_rnr_err, send_rnr_err, duplicate_request",
        "soft | ack_timeouts, icrc_errors, malformed_packets, invalid_requests, out_of_sequence_requests"
            + " | rnr_naks_sent, retransmitted_packets, duplicate_requests"
      })
  void errorsAreToldFromFlowControl(String driver, String errors, String others) {
    assertEquals(
        names(errors).stream().sorted().toList(),
        reading(0, 0, names(errors + "," + others)).errorCounters());
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      value = {
        "mlx5 | port_rcv_data, port_xmit_data, port_rcv_packets, port_xmit_packets | 40 | 20",
        "irdma | ip4InOctets, ip6InOctets, ip4OutOctets, ip6OutOctets, ip4InPkts, ip6InPkts, ip4OutPkts, ip6OutPkts | 20 | 40",
        "bnxt_re | rx_bytes, tx_bytes, rx_pkts, tx_pkts | 10 | 20",
        "mana | rx_bytes, tx_bytes, rx_packets, tx_packets | 10 | 20",
        "hns | rx_pkt, tx_pkt, rx_rc_pkt, tx_rc_pkt | | 20"
      })
  void trafficIsFound(String driver, String counters, Double bytes, double packets) {
    Rates rates = rates(5, 15, counters);
    assertEquals(
        Arrays.asList(bytes, bytes, packets),
        Arrays.asList(rates.receivedBytes(), rates.sentBytes(), rates.packets()));
  }

  @Test
  void trafficCountersThatHaveStoppedAreNamedAndGiveNoRate() {
    String counters = "port_rcv_data, port_rcv_packets, port_xmit_data, port_xmit_packets";
    assertEquals(names(counters), reading(0, STOPPED, names(counters)).stuckCounters());
    assertNull(rates(STOPPED, STOPPED, counters).receivedBytes());
  }
}
