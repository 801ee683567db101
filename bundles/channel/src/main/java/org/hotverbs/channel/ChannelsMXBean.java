package org.hotverbs.channel;

import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/** The channels of a process as the read-only MBean {@code org.hotverbs:type=Channels}. */
@ProviderType
public interface ChannelsMXBean {
  /** As {@link Domain#channels()}. */
  List<ChannelStatus> getChannels();

  long getOpen();

  long getStalled();

  long getFailovers();

  long getFailures();

  long getConnectFailures();

  long getFallbacks();
}
