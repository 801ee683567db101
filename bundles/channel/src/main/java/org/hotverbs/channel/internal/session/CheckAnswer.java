package org.hotverbs.channel.internal.session;

import java.io.IOException;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.link.QueuePairLink;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;

/**
 * The listener's end of a {@link PathCheck}. Its links answer probes and nothing else, until the
 * client hangs up. Used under the domain's lock.
 */
final class CheckAnswer implements FrameSocket.Reader, Upgrader.LinkUser {
  private final FrameSocket socket;
  private final Upgrader upgrader;
  private final Task expiry;
  private final long limitNanos;

  CheckAnswer(LocalEndpoint endpoint, Terms terms) {
    socket = terms.socket();
    upgrader = new Upgrader(endpoint, terms, this);
    limitNanos = endpoint.options().connectTimeout().toNanos();
    expiry = new Task(endpoint.services().loop, this::close);
    expiry.scheduleAfter(limitNanos);
    socket.passTo(this);
    socket.flush();
  }

  void close() {
    expiry.cancel();
    upgrader.close();
    socket.close();
  }

  @Override
  public void received(Frame frame) {
    expiry.scheduleAfter(limitNanos);
    upgrader.received(frame);
  }

  @Override
  public void broke(IOException cause) {
    close();
  }

  @Override
  public void violated(Violation cause) {
    close();
  }

  @Override
  public void use(QueuePairLink link) {
    link.close(() -> {});
    close();
  }
}
