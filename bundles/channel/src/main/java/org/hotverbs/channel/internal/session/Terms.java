package org.hotverbs.channel.internal.session;

import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Introduction;
import org.hotverbs.channel.internal.wire.Reason;
import org.jspecify.annotations.Nullable;

/**
 * What a handshake has settled for one session.
 *
 * @param direct whether both ends see the same addresses, so that no proxy stands between them
 * @param everywhere at a listener, whether it takes TCP at all of its host's addresses
 */
record Terms(
    FrameSocket socket,
    boolean isClient,
    Frame.Purpose purpose,
    Introduction own,
    Introduction peer,
    boolean direct,
    boolean everywhere) {

  /** Answers a caller that has been let in, with the next flush of its socket. */
  static Terms welcome(LocalEndpoint endpoint, Backlog.Verified caller, boolean everywhere) {
    FrameSocket socket = caller.socket();
    Frame.Hello hello = caller.hello();
    Introduction own = endpoint.introduction(endpoint.token());
    boolean direct = hello.from().equals(socket.remote()) && hello.to().equals(socket.local());
    socket.add(new Frame.Welcome(own, direct, caller.listenerProof()));
    return new Terms(socket, false, hello.purpose(), own, hello.client(), direct, everywhere);
  }

  Introduction.Wish wish() {
    return own.wish().with(peer.wish());
  }

  boolean demandsRdma() {
    return wish() == Introduction.Wish.DEMAND;
  }

  /** Returns whether the search for a link comes before the first message. */
  boolean waitsForRdma() {
    return demandsRdma() || (wish() == Introduction.Wish.ALWAYS && purpose == Frame.Purpose.OPEN);
  }

  boolean mayBypass() {
    return own.bypass() && peer.bypass();
  }

  /** Returns what keeps the session on TCP whatever devices there are, or null. */
  @Nullable Reason barrier() {
    if (own.wish() == Introduction.Wish.NEVER || peer.wish() == Introduction.Wish.NEVER) {
      return new Reason(
          TcpCause.SETTING,
          "hotverbs.upgrade is set to never at the "
              + (isClient == (own.wish() == Introduction.Wish.NEVER) ? "client" : "listener"));
    }
    return direct || mayBypass()
        ? null
        : bypassing("a proxy or address translation is on the path");
  }

  static Reason bypassing(String obstacle) {
    return new Reason(
        TcpCause.PROXY,
        obstacle
            + ", and RDMA would go around it; to allow that, set hotverbs.upgrade.bypass=true at both ends");
  }

  Heartbeats.Key heartbeatKey() {
    return new Heartbeats.Key(own.heartbeatToken(), peer.heartbeatToken(), isClient);
  }
}
