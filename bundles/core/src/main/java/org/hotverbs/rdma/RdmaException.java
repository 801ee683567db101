package org.hotverbs.rdma;

import org.jspecify.annotations.Nullable;

/**
 * A failure of a device, a driver or a handle. The message names the cause and, if any, the fix.
 */
public sealed class RdmaException extends RuntimeException permits RejectedException {
  private static final long serialVersionUID = 1;

  /** What a program can tell apart. Later releases may add kinds. */
  public enum Kind {
    /** The device, driver or library is not there, or cannot be opened. */
    UNAVAILABLE,
    /** The device cannot do this. */
    UNSUPPORTED,
    /** A limit of the device or the process was reached. */
    EXHAUSTED,
    /** The handle, or one that the call names, was closed. */
    CLOSED,
    /** The call does not fit the handle's state, as a send before connecting. */
    WRONG_STATE,
    /** The queue pair has failed and was flushed. */
    QUEUE_FAILED,
    /** The device was removed or lost its driver. Its handles can only be drained and closed. */
    DEVICE_LOST,
    TIMEOUT,
    /** The peer turned a connection down, or nobody listens there. */
    REFUSED,
    /** The driver or the system refused for another reason. */
    FAILED,
    /** The peer closed a window while it was being read. */
    WITHDRAWN
  }

  private final Kind kind;

  public RdmaException(Kind kind, String message) {
    this(kind, message, null);
  }

  public RdmaException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
