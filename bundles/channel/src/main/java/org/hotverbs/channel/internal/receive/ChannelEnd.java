package org.hotverbs.channel.internal.receive;

import org.hotverbs.channel.Channel;

/** What an inbox needs of its channel. Used under the domain's lock. */
public interface ChannelEnd {
  Channel handle();

  boolean isLive();

  boolean wasOpen();

  /** Has the channel fail at its next step. */
  void failSoon(String reason);
}
