package org.hotverbs.channel.internal.wire;

/** The peer sent what the protocol does not allow. */
public final class Violation extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Violation(String what) {
    super("the peer broke the channel protocol: " + what);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
