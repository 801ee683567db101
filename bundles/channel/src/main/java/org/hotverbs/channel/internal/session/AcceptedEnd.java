package org.hotverbs.channel.internal.session;

import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.UUID;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.receive.OwnInbox;
import org.hotverbs.channel.internal.tls.Identity;
import org.hotverbs.channel.internal.wire.Frame;
import org.jspecify.annotations.Nullable;

/**
 * The listening side of one channel. It lives under the lock of the channel's own domain, and talks
 * to its {@link Acceptor} only through commands.
 */
final class AcceptedEnd implements Connection.SessionFinder {
  final UUID id;
  final LocalEndpoint endpoint;

  /** Who opened the channel, and so alone may resume it. */
  final @Nullable Identity identity;

  private final Acceptor acceptor;
  private final DomainLoop loop;
  private final InetSocketAddress peer;

  /** Who has accepted the channel before it was set up, if anybody has. */
  private final Dialer.@Nullable Result result;

  private @Nullable Connection connection;
  private boolean gone;

  AcceptedEnd(
      Acceptor acceptor,
      Backlog.Verified first,
      LocalEndpoint endpoint,
      Dialer.@Nullable Result result) {
    this.acceptor = acceptor;
    this.endpoint = endpoint;
    this.result = result;
    id = first.hello().channel();
    peer = first.socket().remote();
    identity = first.socket().identity();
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
  void takeOver(Backlog.Verified caller, Runnable ifDomainClosed) {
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

  /** Ends a channel that nobody has accepted. */
  void listenerClosed() {
    if (connection == null) {
      ended(null); // Its first handshake is still on the way here.
    } else if (!flowsUnaccepted()) {
      connection.end(Channel.State.CLOSED, null, new Frame.Failed("the listener was closed"));
    }
    tellAcceptor(acceptor::answered);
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
  public void ended(@Nullable Frame lastWords) {
    gone = true;

    boolean wasOpen = connection != null && connection.wasOpen();
    tellAcceptor(() -> acceptor.ended(this, wasOpen));
    if (!wasOpen) {
      String failure = connection == null ? null : connection.failure();
      failToOpen(failure != null ? failure : "its endpoint or its listener was closed");
    }
  }

  private void failToOpen(String why) {
    if (result != null) {
      result.failed(PendingRequest.refusal(peer, why));
    }
  }

  private void begin(Backlog.Verified caller) {
    FrameSocket socket = caller.socket();
    socket.joinDomain(endpoint.services().sockets);
    if (connection == null && !gone && !endpoint.takesChannels()) {
      ended(null);
    }
    if (gone) {

      socket.send(
          new Frame.Failed(
              caller.hello().purpose() == Frame.Purpose.RESUME
                  ? Acceptor.UNKNOWN_CHANNEL
                  : "it takes no new channels"));
      socket.close();
      return;
    }
    if (connection == null) {
      connection = new Connection(endpoint, this, socket.remote());
    }

    connection.attach(Terms.welcome(endpoint, caller, acceptor.isEverywhere()));
  }

  /** A channel on a shared receive context delivers without being accepted. */
  private boolean flowsUnaccepted() {
    return connection != null
        && connection.wasOpen()
        && !(connection.protocol.inbox instanceof OwnInbox);
  }

  private void tellAcceptor(Runnable news) {
    if (loop == acceptor.loop) {
      news.run();
    } else {
      acceptor.loop.control.execute(news);
    }
  }
}
