package org.hotverbs.driver.libfabric.rc;

import java.util.List;
import org.hotverbs.driver.libfabric.fi.Endpoint;
import org.hotverbs.rdma.Status;

/** What each message starts with, little-endian. A piece's bytes follow. */
final class Header {
  static final int KIND = 0;
  static final int HAS_IMMEDIATE = 1;
  static final int STATUS = 2;
  static final int PAIR_NUMBER = 4;
  static final int KEY = 8;
  static final int PIECE = 16;

  /** The next piece that the sender expects. Every message has it. */
  static final int ACKNOWLEDGED = 24;

  static final int OFFSET = 32;
  static final int LENGTH = 36;
  static final int IMMEDIATE = 40;
  static final int ATTEMPT = 44;
  static final int REMOTE_ADDRESS = 48;
  static final int REMOTE_KEY = 56;
  static final int BYTES = 64;

  static final int PIECE_BYTES = Endpoint.MESSAGE_BYTES - BYTES;

  // Pieces of requests. An atomic's two operands are its bytes.
  static final int SEND = 1;
  static final int WRITE = 2;
  static final int READ = 3;
  static final int COMPARE_AND_SWAP = 4;
  static final int FETCH_AND_ADD = 5;

  static final int ANSWER = 6;

  /** Asks for {@link #AGAIN} or {@link #NOT_READY}. */
  static final int PROBE = 7;

  // Notices. Where two are owed, the greater goes.
  static final int ACK = 8;
  static final int NOT_READY = 9;

  /** All that is not acknowledged is to be sent again. */
  static final int AGAIN = 10;

  static final int REFUSED = 11;

  /** The statuses of {@link #REFUSED}, in the order of the wire. */
  static final List<Status> REFUSALS =
      List.of(
          Status.REMOTE_ACCESS_ERROR, Status.REMOTE_INVALID_REQUEST, Status.REMOTE_OPERATION_ERROR);

  private Header() {}

  static boolean isAnswered(int kind) {
    return kind >= READ && kind <= FETCH_AND_ADD;
  }
}
