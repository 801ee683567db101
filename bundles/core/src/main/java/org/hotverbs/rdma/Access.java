package org.hotverbs.rdma;

/** What peers may do with a region. Local use is always allowed, as far as the memory allows it. */
public enum Access {
  REMOTE_READ,
  REMOTE_WRITE,
  REMOTE_ATOMIC
}
