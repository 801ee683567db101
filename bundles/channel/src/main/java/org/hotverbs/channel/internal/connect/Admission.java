package org.hotverbs.channel.internal.connect;

import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.UUID;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.receive.OwnInbox;
import org.hotverbs.channel.internal.wire.Extensions;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * The listening side of one channel. It lives under the lock of the channel's own domain, and talks
 * to its {@link Acceptor} only through commands.
 */
final class Admission implements Connection.LinkFinder, ServerHandshake.Owner {
  final UUID id;
  final LocalEndpoint endpoint;

  private final Acceptor acceptor;
  private final DomainLoop loop;
  private final InetSocketAddress peer;

  /** Who has accepted the channel before it was set up, if anybody has. */
  private final Dialer.@Nullable Result result;

  private @Nullable Connection connection;
  private @Nullable ServerHandshake handshake;
  private @Nullable TrialAnswer trial;
  private boolean wasAttached;
  private boolean gone;

  /** The client understands a move, and dials the listener itself rather than through a proxy. */
  private boolean movable;

  private int resumePort;

  /** Why the channel did not open, unless the connection knows better. */
  private String obstacle = "its endpoint or its listener was closed";

  Admission(
      Acceptor acceptor,
      Callers.Verified first,
      LocalEndpoint endpoint,
      Dialer.@Nullable Result result) {
    this.acceptor = acceptor;
    this.endpoint = endpoint;
    this.result = result;
    id = first.hello().channel();
    peer = first.socket().remote();
    loop = endpoint.services().loop;
  }

  /** The acceptor calls this only after it has heard that the channel is open. */
  Channel channel() {
    return Objects.requireNonNull(connection).handle();
  }

  /** Has a command run in this channel's domain. Returns false if that is closed. */
  boolean post(Runnable command) {
    return loop.control.execute(command);
  }

  /** Called under the acceptor's lock: has this channel's domain go on with a handshake. */
  void takeOver(Callers.Verified caller, Runnable ifDomainClosed) {
    if (loop == acceptor.loop) {
      begin(caller);
      return;
    }
    caller.socket().stopReading();
    // This thread is still in the socket's read, which must end before another domain has it.
    acceptor.loop.afterUnlock(
        () -> {
          if (!post(() -> begin(caller))) {
            acceptor.loop.run(ifDomainClosed);
            failToOpen("its domain was closed");
          }
        });
  }

  void listenerClosed(boolean accepted, int sparePort) {
    resumePort = sparePort;
    if (accepted || flowsUnaccepted()) {
      announceMove();
    } else if (connection != null) {
      connection.end(Channel.State.CLOSED, null, new Frame.Failed("the listener was closed"));
    } else {
      ended(null); // Its first handshake is still on the way here.
    }
    tellAcceptor(acceptor::answered);
  }

  @Override
  public void agreed(Agreement agreement) {
    handshake = null;
    wasAttached = true;
    movable =
        agreement.peerExtensions().has(Extensions.MOVED_LISTENER)
            && agreement.socket().local().equals(agreement.peerExtensions().dialled());
    Connection attached = Objects.requireNonNull(connection);
    attached.attach(agreement);
    DeviceLink link = agreement.link();
    attached.tell(new Frame.Acceptance(link.id, link.address().toBytes()));
    announceMove();
  }

  @Override
  public void handshakeFailed(boolean last, String why) {
    handshake = null;
    obstacle = why;
    if (last && !wasAttached && connection != null) {
      connection.end(Channel.State.CLOSED, null, null);
    }
  }

  @Override
  public void opened() {
    if (result != null) {
      result.connected(channel());
      return;
    }
    boolean flows = flowsUnaccepted();
    tellAcceptor(() -> acceptor.opened(this, flows));
  }

  @Override
  public void linkWorks() {}

  @Override
  public void linkLost(String reason, boolean fresh) {
    // The client dials.
  }

  @Override
  public void listenerMoved(int tcpPort) {
    throw new Violation("a client has no listener to move");
  }

  @Override
  public void ended(@Nullable Frame lastWords) {
    gone = true;
    if (handshake != null) {
      handshake.abandon(lastWords instanceof Frame.Failed ? lastWords : null);
      handshake = null;
    }
    endTrial();
    boolean wasOpen = connection != null && connection.wasOpen();
    tellAcceptor(() -> acceptor.ended(this, wasOpen));
    if (!wasOpen) {
      String failure = connection == null ? null : connection.failure();
      failToOpen(failure != null ? failure : obstacle);
    }
  }

  private void failToOpen(String why) {
    if (result != null) {
      result.failed(PendingRequest.refusal(peer, why));
    }
  }

  private void begin(Callers.Verified caller) {
    boolean everywhere = acceptor.address.getAddress().isAnyLocalAddress();
    if (connection != null && !gone && caller.hello().extensions().has(Extensions.WANTS_TRIAL)) {
      endTrial();
      trial = new TrialAnswer(endpoint, caller, everywhere);
      return;
    }
    if (connection == null && !gone) {
      if (endpoint.takesChannels()) {
        connection = new Connection(endpoint, this, caller.socket().remote());
      } else {
        ended(null);
      }
    }
    if (handshake != null) {
      handshake.abandon(null);
    }
    ServerHandshake next = new ServerHandshake(this, endpoint, caller, everywhere);
    handshake = next;
    next.start(
        !gone
            ? null
            : caller.hello().resumes() ? Acceptor.UNKNOWN_CHANNEL : "it takes no new channels");
  }

  private void endTrial() {
    if (trial != null) {
      trial.close();
      trial = null;
    }
  }

  /** A channel on a shared receive context delivers without being accepted. */
  private boolean flowsUnaccepted() {
    return connection != null
        && connection.wasOpen()
        && !(connection.protocol.inbox instanceof OwnInbox);
  }

  private void announceMove() {
    if (resumePort != 0 && movable && connection != null && connection.canTell()) {
      connection.tell(new Frame.Moved(resumePort));
      tellAcceptor(() -> acceptor.moved(this));
    }
  }

  private void tellAcceptor(Runnable news) {
    if (loop == acceptor.loop) {
      news.run();
    } else {
      acceptor.loop.control.execute(news);
    }
  }
}
