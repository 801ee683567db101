package org.hotverbs.tools.bench;

/** How a program calls a channel. Each has a {@link Messenger}. */
public enum Style {
  BLOCKING,
  POLLING,
  FUTURES,
  NOCOPY
}
