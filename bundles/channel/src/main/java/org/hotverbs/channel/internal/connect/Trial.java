package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.hotverbs.channel.PathStep;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.device.PathProbe;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * Tries routes to a listener, each with a link of its own that carries only probes. No channel is
 * disturbed. Used under the domain's lock.
 */
final class Trial implements ClientHandshake.Owner, DeviceLink.Owner, ControlSocket.Reader {
  /** Who starts the handshakes, and hears what comes of them. */
  interface Owner {
    ClientHandshake shakeHands(ClientHandshake.Owner trial, RouteSearch search) throws IOException;

    /** Notes that TCP has connected, or a later step of a handshake has worked. */
    default void passed(PathStep.Kind step) {}

    /** Returns whether to try the other routes too. */
    default boolean routeWorked(Attempt attempt) {
      return false;
    }

    default void routeFailed(Attempt attempt, String loss) {}

    /** Called once, unless the trial is abandoned. The obstacle is null if a route worked. */
    void ended(@Nullable String obstacle);
  }

  private final Owner owner;
  private final RouteSearch search;
  private final long limitNanos;
  private final Task dial;
  private final Task look;
  private final Task expiry;
  private @Nullable ClientHandshake handshake;
  private @Nullable Agreement agreement;
  private @Nullable Attempt attempt;

  /** Starts. Each handshake and its probes get the endpoint's time for connecting. */
  Trial(LocalEndpoint endpoint, RouteSearch search, Owner owner) {
    this.owner = owner;
    this.search = search;
    limitNanos = endpoint.options().connectTimeout().toNanos();
    dial = new Task(endpoint.services().loop, this::dial);
    look = new Task(endpoint.services().loop, this::look);
    expiry = new Task(endpoint.services().loop, this::expire);
    dial.schedule();
  }

  void abandon() {
    dial.cancel();
    expiry.cancel();
    if (handshake != null) {
      handshake.abandon(null);
      handshake = null;
    }
    dropLink();
  }

  @Override
  public void connected() {
    owner.passed(PathStep.Kind.TCP);
  }

  @Override
  public void greeted() {
    owner.passed(PathStep.Kind.LISTENER);
  }

  @Override
  public void welcomed(ControlSocket socket, Frame.Welcome welcome) {
    owner.passed(PathStep.Kind.SECRET);
  }

  @Override
  public void agreed(Agreement agreed, Attempt made) {
    handshake = null;
    agreement = agreed;
    attempt = made;
    agreed.socket().passTo(this);
    agreed.link().adopt(this, agreed.peerLink());
    made.start(true, search.patienceWith(made.route), () -> {}, this::linkFailed);
  }

  @Override
  public void routeFailed() {
    handshake = null;
    dial.schedule();
  }

  @Override
  public void noRouteLeft() {
    end(search.report(null));
  }

  @Override
  public void refused(InetSocketAddress address, String why) {
    end(why);
  }

  @Override
  public void unreachable(InetSocketAddress address, IOException cause) {
    end(String.valueOf(cause.getMessage()));
  }

  @Override
  public void packetArrived(ByteBuffer packet, int at, int length) {}

  @Override
  public void readArrived() {}

  @Override
  public void changed() {
    look.schedule();
  }

  @Override
  public void received(Frame frame) {
    linkFailed(
        frame instanceof Frame.Broken broken
            ? "the peer says: " + broken.reason()
            : "the peer gave up");
  }

  @Override
  public void broke(IOException cause) {
    end(String.valueOf(cause.getMessage()));
  }

  @Override
  public void violated(Violation cause) {
    end(String.valueOf(cause.getMessage()));
  }

  private void dial() {
    expiry.scheduleAfter(limitNanos);
    try {
      handshake = owner.shakeHands(this, search);
    } catch (IOException e) {
      end(String.valueOf(e.getMessage()));
    }
  }

  private void expire() {
    if (attempt != null) {
      linkFailed(Attempt.TOO_SLOW);
    } else {
      end("no answer within " + limitNanos / 1_000_000 + " ms");
    }
  }

  private void look() {
    if (agreement == null || attempt == null) {
      return;
    }
    String fault = agreement.link().fault();
    if (fault != null) {
      linkFailed(fault);
    } else if (attempt.verdict() == PathProbe.Verdict.EVERYTHING) {
      search.worked(attempt.route);
      if (owner.routeWorked(attempt)) {
        search.passOver(attempt.route);
        dropLink();
        dial.schedule();
      } else {
        end(null);
      }
    }
  }

  private void linkFailed(String why) {
    if (attempt != null) {
      search.failed(attempt, why);
      owner.routeFailed(attempt, why);
      dropLink();
      dial.schedule();
    }
  }

  private void dropLink() {
    if (agreement != null && attempt != null) {
      attempt.end();
      agreement.socket().close();
      agreement.link().close(() -> {});
    }
    agreement = null;
    attempt = null;
  }

  private void end(@Nullable String obstacle) {
    abandon();
    owner.ended(obstacle);
  }
}
