package org.hotverbs.channel.internal;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.ChannelsMXBean;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.internal.session.RecentFailures;
import org.hotverbs.channel.internal.socket.Streams;
import org.hotverbs.spi.JmxRegistration;
import org.jspecify.annotations.Nullable;

/** The domains of the process, for those who watch their channels. */
public final class OpenDomains {
  private static final Set<DomainHandle> ALL = new HashSet<>();

  /** Goes with the last domain, or the MBean server would keep this class's loader. */
  private static @Nullable JmxRegistration bean;

  private OpenDomains() {}

  public static List<ChannelStatus> channels() {
    List<ChannelStatus> channels = new ArrayList<>(Streams.statuses());
    all().forEach(domain -> channels.addAll(domain.channels()));
    channels.sort(Comparator.comparingLong(ChannelStatus::id));
    channels.addAll(RecentFailures.list());
    return channels;
  }

  static synchronized JmxRegistration add(DomainHandle domain) {
    ALL.add(domain);
    if (bean == null) {
      bean = new JmxRegistration("Channels", Bean::new);
    }
    return bean;
  }

  static synchronized void remove(DomainHandle domain) {
    if (ALL.remove(domain) && ALL.isEmpty() && bean != null) {
      bean.close();
      bean = null;
    }
  }

  private static synchronized List<DomainHandle> all() {
    return List.copyOf(ALL);
  }

  private static final class Bean implements ChannelsMXBean {
    @Override
    public List<ChannelStatus> getChannels() {
      return channels();
    }

    @Override
    public long getOpen() {
      return Domain.totals().open();
    }

    @Override
    public long getStalled() {
      return channels().stream().filter(channel -> channel.stall() != null).count();
    }

    @Override
    public long getFailovers() {
      return Domain.totals().failovers();
    }

    @Override
    public long getFailures() {
      return Domain.totals().failures();
    }

    @Override
    public long getConnectFailures() {
      return Domain.connectFailures();
    }

    @Override
    public long getFallbacks() {
      return Domain.fallbacks();
    }
  }
}
