package org.hotverbs.channel.internal.socket;

import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.wire.Reason;

/** Why a move was given up. */
final class Obstacle extends Exception {
  private static final long serialVersionUID = 1;

  private final TcpCause kind;

  Obstacle(TcpCause kind, String text) {
    super(text, null, false, false);
    this.kind = kind;
  }

  Obstacle(Reason reason) {
    this(reason.cause(), reason.text());
  }

  Reason reason() {
    return new Reason(kind, String.valueOf(getMessage()));
  }
}
