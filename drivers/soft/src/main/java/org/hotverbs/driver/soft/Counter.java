package org.hotverbs.driver.soft;

/** What a device counts. The order is part of the layout. */
enum Counter {
  SENT_PACKETS,
  RECEIVED_PACKETS,
  SEND_ERRORS,
  MALFORMED_PACKETS,
  ICRC_ERRORS,
  UNKNOWN_QUEUE_PACKETS,
  WRONG_SOURCE_PACKETS,
  DUPLICATE_REQUESTS,
  OUT_OF_SEQUENCE_REQUESTS,
  INVALID_REQUESTS,
  ACCESS_ERRORS,
  RETRANSMITTED_PACKETS,
  ACK_TIMEOUTS,
  RNR_NAKS_SENT,
  RNR_NAKS_RECEIVED;

  int field() {
    return Root.COUNTERS + ordinal() * Long.BYTES;
  }
}
