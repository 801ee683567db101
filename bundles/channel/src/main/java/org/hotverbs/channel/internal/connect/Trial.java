package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.device.PathProbe;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a channel could run between two NICs, with a link of its own that carries only
 * probes. The channel is not disturbed. Used under the domain's lock.
 */
final class Trial implements ClientHandshake.Owner, DeviceLink.Owner, ControlSocket.Reader {
  private final Dialer channel;
  private final Consumer<Boolean> result;
  private final RouteSearch search;
  private final Task dial;
  private final Task look;
  private final Task expiry;
  private @Nullable ClientHandshake handshake;
  private @Nullable Agreement agreement;
  private @Nullable Attempt attempt;

  /** Starts. Unless it is abandoned, it says once whether a route worked. */
  Trial(Dialer channel, Consumer<Boolean> result) {
    this.channel = channel;
    this.result = result;
    LocalEndpoint endpoint = channel.endpoint;
    search = new RouteSearch(endpoint, endpoint.options().connectTimeout(), true);
    dial = new Task(endpoint.services().loop, this::dial);
    look = new Task(endpoint.services().loop, this::look);
    expiry = new Task(endpoint.services().loop, () -> end(false));
    expiry.scheduleAfter(endpoint.options().connectTimeout().toNanos());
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
    end(false);
  }

  @Override
  public void refused(InetSocketAddress address, String why) {
    end(false);
  }

  @Override
  public void unreachable(InetSocketAddress address, IOException cause) {
    end(false);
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
    end(false);
  }

  @Override
  public void violated(Violation cause) {
    end(false);
  }

  private void dial() {
    try {
      handshake = channel.shakeHands(this, ClientHandshake.Purpose.TRIAL, search);
    } catch (IOException e) {
      end(false);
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
      end(true);
    }
  }

  private void linkFailed(String why) {
    if (attempt != null) {
      search.failed(attempt, why);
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

  private void end(boolean worked) {
    abandon();
    result.accept(worked);
  }
}
