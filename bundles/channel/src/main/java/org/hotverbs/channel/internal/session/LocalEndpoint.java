package org.hotverbs.channel.internal.session;

import java.nio.ByteBuffer;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.protocol.Budget;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.protocol.Inbox;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Introduction;
import org.hotverbs.rdma.FabricOptions;

/** What connections need of their endpoint. Unless said otherwise, calls need its domain's lock. */
public interface LocalEndpoint {
  /** Tells the channels of this process from those of others. */
  long PROCESS = ByteBuffer.wrap(HmacChallenge.nonce()).getLong();

  /** Needs no lock. */
  DomainServices services();

  /** Needs no lock. */
  ChannelOptions options();

  /** Returns a random number that stands for this endpoint in heartbeat tokens. Needs no lock. */
  long token();

  /** Returns whether it is open, and has somewhere to put messages. Needs no lock. */
  boolean takesChannels();

  Inbox newInbox(Connection connection, ChannelProtocol protocol, Budget budget);

  /** Takes charge of a new connection, and returns the application's side of it. */
  Connection.Client adopt(Connection connection);

  void forget(Connection ended);

  default FabricOptions fabric() {
    return options().fabric().orElse(services().rdma.fabric());
  }

  default ConnectionParameters parameters() {
    ChannelOptions options = options();
    return new ConnectionParameters(
        options.creditBytes(),
        options.maxMessageBytes(),
        (int) options.silenceTimeout().toMillis());
  }

  default Introduction introduction(long heartbeatToken) {
    FabricOptions fabric = fabric();
    Introduction.Wish wish =
        !options().devices().isEmpty() || !fabric.fallback()
            ? Introduction.Wish.DEMAND
            : Introduction.Wish.valueOf(fabric.upgrade().name());
    return new Introduction(parameters(), wish, fabric.bypass(), PROCESS, heartbeatToken);
  }
}
