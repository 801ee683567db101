package org.hotverbs.driver.libfabric.state;

/** The driver's own counters. New ones go last. */
public enum Counter {
  SENT_PACKETS,
  SENT_BYTES,
  RECEIVED_PACKETS,
  RECEIVED_BYTES,
  PROVIDER_ERRORS,
  ACK_TIMEOUTS,
  RNR_WAITS,
  STRAY_PACKETS,
  EARLY_PACKETS;

  public void add(long root, long amount) {
    Words.add(root, Root.COUNTERS + ordinal() * Long.BYTES, amount);
  }

  public long read(long root) {
    return Words.get(root, Root.COUNTERS + ordinal() * Long.BYTES);
  }
}
