package org.hotverbs.transfer.internal.wire;

import java.io.IOException;

/** The peer sent something that the protocol does not allow. */
public final class Violation extends IOException {
  private static final long serialVersionUID = 1;

  public Violation(String what) {
    super("bad message: " + what);
  }
}
