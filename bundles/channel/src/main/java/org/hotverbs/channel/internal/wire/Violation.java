package org.hotverbs.channel.internal.wire;

/** The peer sent what the protocol does not allow. */
public final class Violation extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Violation(String what) {
    this("the peer broke the channel protocol: ", what);
  }

  private Violation(String start, String rest) {
    super(start + rest);
  }

  /** Returns one with exactly this message. */
  public static Violation worded(String message) {
    return new Violation("", message);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
