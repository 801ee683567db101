package org.hotverbs.metrics.internal;

import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The names under which node_exporter shows the counters of sysfs. */
final class NodeNames {
  /** Counters that sysfs gives in words of four bytes. */
  static final Set<String> IN_WORDS =
      Set.of("port_rcv_data", "port_xmit_data", "port_rcv_data_64", "port_xmit_data_64");

  static final Map<String, String> BY_COUNTER =
      """
      VL15_dropped vl15_dropped
      duplicate_request duplicate_requests_packets
      excessive_buffer_overrun_errors excessive_buffer_overrun_errors
      implied_nak_seq_err implied_nak_seq_errors
      link_downed link_downed
      link_error_recovery link_error_recovery
      local_ack_timeout_err local_ack_timeout_errors
      local_link_integrity_errors local_link_integrity_errors
      multicast_rcv_packets multicast_packets_received
      multicast_xmit_packets multicast_packets_transmitted
      np_cnp_sent np_cnp_packets_sent
      np_ecn_marked_roce_packets np_ecn_marked_roce_packets_received
      out_of_buffer out_of_buffer_drops
      out_of_sequence out_of_sequence_packets_received
      packet_seq_err packet_sequence_errors
      port_multicast_rcv_packets legacy_multicast_packets_received
      port_multicast_xmit_packets legacy_multicast_packets_transmitted
      port_rcv_constraint_errors port_constraint_errors_received
      port_rcv_data port_data_received_bytes
      port_rcv_data_64 legacy_data_received_bytes
      port_rcv_discards port_discards_received
      port_rcv_errors port_errors_received
      port_rcv_packets port_packets_received
      port_rcv_packets_64 legacy_packets_received
      port_rcv_remote_physical_errors port_receive_remote_physical_errors
      port_rcv_switch_relay_errors port_receive_switch_relay_errors
      port_unicast_rcv_packets legacy_unicast_packets_received
      port_unicast_xmit_packets legacy_unicast_packets_transmitted
      port_xmit_constraint_errors port_constraint_errors_transmitted
      port_xmit_data port_data_transmitted_bytes
      port_xmit_data_64 legacy_data_transmitted_bytes
      port_xmit_discards port_discards_transmitted
      port_xmit_packets port_packets_transmitted
      port_xmit_packets_64 legacy_packets_transmitted
      port_xmit_wait port_transmit_wait
      req_cqe_error req_cqes_errors
      req_cqe_flush_error req_cqes_flush_errors
      req_remote_access_errors req_remote_access_errors
      req_remote_invalid_request req_remote_invalid_request_errors
      resp_cqe_error resp_cqes_errors
      resp_cqe_flush_error resp_cqes_flush_errors
      resp_local_length_error resp_local_length_errors
      resp_remote_access_errors resp_remote_access_errors
      rnr_nak_retry_err rnr_nak_retry_packets_received
      roce_adp_retrans roce_adp_retransmits
      roce_adp_retrans_to roce_adp_retransmits_timeout
      roce_slow_restart roce_slow_restart_used
      roce_slow_restart_cnps roce_slow_restart_cnps
      roce_slow_restart_trans roce_slow_restart
      rp_cnp_handled rp_cnp_packets_handled
      rp_cnp_ignored rp_cnp_ignored_packets_received
      rx_atomic_requests rx_atomic_requests
      rx_dct_connect rx_dct_connect_requests
      rx_icrc_encapsulated rx_icrc_encapsulated_errors
      rx_read_requests rx_read_requests
      rx_write_requests rx_write_requests
      symbol_error symbol_error
      unicast_rcv_packets unicast_packets_received
      unicast_xmit_packets unicast_packets_transmitted
      """
          .lines()
          .map(line -> line.split(" ", 2))
          .collect(Collectors.toUnmodifiableMap(pair -> pair[0], pair -> pair[1]));

  private NodeNames() {}
}
