package org.hotverbs.channel.internal.session;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.tls.Identity;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * A caller for which the application is to choose an endpoint. Any thread may answer it, as the
 * answer runs on the control thread of the listener's domain.
 */
public final class PendingRequest implements FrameSocket.Reader {
  private final Acceptor acceptor;
  private final Backlog.Verified caller;
  private final Task expiry;

  /** Why it can no longer be accepted. */
  private @Nullable String end;

  PendingRequest(Acceptor acceptor, Backlog.Verified caller, long patienceNanos) {
    this.acceptor = acceptor;
    this.caller = caller;
    expiry = new Task(acceptor.loop, () -> refuse("it did not accept the channel in time"));
    expiry.scheduleAfter(patienceNanos);
    caller.socket().passTo(this);
  }

  public InetSocketAddress peer() {
    return caller.socket().remote();
  }

  public @Nullable Identity identity() {
    return caller.socket().identity();
  }

  public InetSocketAddress localAddress() {
    return caller.socket().local();
  }

  /**
   * Sets the channel up. The result is told under the lock of its owner's domain, or under none.
   */
  public void accept(LocalEndpoint owner, Dialer.Result result) {
    Runnable answer =
        () -> {
          String why = end;
          if (why == null) {
            leave("the request was accepted before");
            acceptor.admit(caller, owner, result);
          } else {
            acceptor.loop.afterUnlock(() -> result.failed(refusal(peer(), why)));
          }
        };
    if (!acceptor.loop.control.execute(answer)) {
      result.failed(refusal(peer(), "the listener was closed"));
    }
  }

  public void reject(String reason) {
    acceptor.loop.control.execute(() -> refuse(reason));
  }

  /** Only a client that gives up says anything before the Welcome. */
  @Override
  public void received(Frame frame) {
    hangUp();
  }

  @Override
  public void broke(IOException cause) {
    hangUp();
  }

  @Override
  public void violated(Violation cause) {
    refuse(cause.getMessage());
  }

  /** Needs the listener's lock. */
  void refuse(String reason) {
    if (end == null) {
      leave("it was refused: " + reason);
      caller.socket().send(new Frame.Failed(reason));
      caller.socket().close();
    }
  }

  static RdmaException refusal(InetSocketAddress peer, String why) {
    return new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        "cannot accept " + peer.getHostString() + ":" + peer.getPort() + ": " + why);
  }

  private void hangUp() {
    leave("the client has left");
    caller.socket().close();
  }

  private void leave(String why) {
    end = why;
    expiry.cancel();
    acceptor.forget(this);
  }
}
