package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * The listener's end of a {@link Trial}: a link that answers probes until the client hangs up. Used
 * under the domain's lock.
 */
final class TrialAnswer implements ServerHandshake.Owner, DeviceLink.Owner, ControlSocket.Reader {
  private final ServerHandshake handshake;
  private final LocalEndpoint endpoint;
  private final Task look;
  private final Task expiry;
  private @Nullable Agreement agreement;

  TrialAnswer(LocalEndpoint endpoint, Callers.Verified caller, boolean everywhere) {
    this.endpoint = endpoint;
    look = new Task(endpoint.services().loop, this::look);
    expiry = new Task(endpoint.services().loop, this::close);
    handshake = new ServerHandshake(this, endpoint, caller, everywhere);
    handshake.start(null);
  }

  void close() {
    expiry.cancel();
    handshake.abandon(null);
    if (agreement != null) {
      agreement.link().close(() -> {});
      agreement = null;
    }
  }

  @Override
  public void agreed(Agreement agreed) {
    agreement = agreed;
    DeviceLink link = agreed.link();
    link.adopt(this, agreed.peerLink());
    agreed.socket().passTo(this);
    agreed.socket().send(new Frame.Acceptance(link.id, link.address().toBytes()));
    expiry.scheduleAfter(endpoint.options().connectTimeout().toNanos());
  }

  @Override
  public void handshakeFailed(boolean last, String why) {}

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
    close();
  }

  @Override
  public void broke(IOException cause) {
    close();
  }

  @Override
  public void violated(Violation cause) {
    close();
  }

  private void look() {
    String fault = agreement == null ? null : agreement.link().fault();
    if (agreement != null && fault != null) {
      agreement.socket().send(new Frame.Broken(fault));
      close();
    }
  }
}
