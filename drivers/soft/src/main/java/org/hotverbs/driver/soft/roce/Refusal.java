package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;

import org.hotverbs.driver.soft.packet.Syndrome;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.rdma.Status;

/** Why a responder stops its queue pair. The order is part of the layout. */
public enum Refusal {
  INVALID(
      Syndrome.INVALID_REQUEST,
      Status.FLUSHED,
      "the peer sent an invalid request; check that both ends use the same MTU, and that it uses no operation that this device lacks, such as a send with invalidate"),
  ACCESS(
      Syndrome.ACCESS_ERROR,
      Status.FLUSHED,
      "the peer used a key, range or access right that no open region allows"),
  SHORT_RECEIVE(
      Syndrome.INVALID_REQUEST, Status.LOCAL_LENGTH_ERROR, Status.LOCAL_LENGTH_ERROR.explanation()),
  CLOSED_RECEIVE(
      Syndrome.OPERATION_ERROR,
      Status.LOCAL_PROTECTION_ERROR,
      Status.LOCAL_PROTECTION_ERROR.explanation());

  private static final Refusal[] ALL = values();

  final int syndrome;

  /** How the receive that is being filled ends; FLUSHED if it is not to blame. */
  final Status receiveStatus;

  public final String cause;

  Refusal(int syndrome, Status receiveStatus, String cause) {
    this.syndrome = syndrome;
    this.receiveStatus = receiveStatus;
    this.cause = cause;
  }

  public static Refusal of(long qp) {
    return ALL[(int) load(qp, Qp.REFUSAL)];
  }
}
