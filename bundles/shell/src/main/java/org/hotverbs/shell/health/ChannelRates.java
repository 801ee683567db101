package org.hotverbs.shell.health;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.hotverbs.channel.ChannelStatus;

/** A channel, and the bytes a second that it has lately moved. */
public record ChannelRates(ChannelStatus status, double sentBytes, double receivedBytes) {
  /** A channel that is new since {@code before} is measured over its whole life. */
  public static List<ChannelRates> between(List<ChannelStatus> before, List<ChannelStatus> after) {
    Map<Long, ChannelStatus> earlier = new HashMap<>();
    before.forEach(channel -> earlier.put(channel.id(), channel));
    return after.stream()
        .map(
            now -> {
              ChannelStatus then = earlier.get(now.id());
              double seconds =
                  Math.max(1, now.ageMillis() - (then == null ? 0 : then.ageMillis())) / 1000.0;
              return new ChannelRates(
                  now,
                  (now.sentBytes() - (then == null ? 0 : then.sentBytes())) / seconds,
                  (now.receivedBytes() - (then == null ? 0 : then.receivedBytes())) / seconds);
            })
        .toList();
  }
}
