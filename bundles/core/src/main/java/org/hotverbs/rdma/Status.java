package org.hotverbs.rdma;

/** How a request ended. Anything but success fails its queue pair. Later releases may add more. */
public enum Status {
  SUCCESS("success"),
  FLUSHED("the queue was stopped, and the outcome is unknown"),
  DEVICE_LOST("the device or its driver is gone, and the outcome is unknown"),
  LOCAL_LENGTH_ERROR("the message is longer than the receive buffer; post larger receives"),
  LOCAL_PROTECTION_ERROR(
      "local memory is no longer registered; close regions after their requests complete"),
  LOCAL_OPERATION_ERROR("the device refused the request"),
  REMOTE_ACCESS_ERROR(
      "the peer refused the key, range or access right; check that its region is open and allows this"),
  REMOTE_INVALID_REQUEST(
      "the peer refused the request, most often because its receive buffer is too short"),
  REMOTE_OPERATION_ERROR("the peer could not carry out the request"),
  BAD_RESPONSE("the peer's answer does not fit the request"),
  RETRIES_EXCEEDED(
      "the peer does not answer; check that it is connected and that both ends can reach each other"),
  RECEIVER_NOT_READY(
      "the peer posted no receive in time; post receives earlier or allow more retries"),
  DEVICE_ERROR("the device reported an error");

  private static final Status[] ALL = values();

  private final String explanation;

  Status(String explanation) {
    this.explanation = explanation;
  }

  /** Returns the status with that ordinal, without allocating. */
  public static Status of(int ordinal) {
    return ALL[ordinal];
  }

  public String explanation() {
    return explanation;
  }
}
