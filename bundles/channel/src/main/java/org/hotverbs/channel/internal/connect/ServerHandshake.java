package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.util.List;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Extensions;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.QueueAddress;
import org.jspecify.annotations.Nullable;

/** The listener's half of setting up one link, from the Welcome on. */
final class ServerHandshake implements ControlSocket.Reader {
  private final Admission admission;
  private final Callers.Verified caller;
  private final LocalEndpoint endpoint;
  private final ControlSocket socket;
  private final Task expiry;
  private List<PortAddress> ports = List.of();
  private boolean proposed;
  private boolean over;

  ServerHandshake(Admission admission, Callers.Verified caller) {
    this.admission = admission;
    this.caller = caller;
    endpoint = admission.endpoint;
    socket = caller.socket();
    expiry = new Task(endpoint.services().loop, () -> giveUp(null, false));
  }

  void start(@Nullable String refusal) {
    try {
      socket.readOn(endpoint.services().loop.control, this);
    } catch (IOException e) {
      broke(e);
      return;
    }
    if (refusal != null) {
      giveUp(new Frame.Failed(refusal), true);
      return;
    }
    expiry.scheduleAfter(endpoint.options().connectTimeout().toNanos());
    ports = Route.ports(endpoint.services().rdma, endpoint.options(), socket.local().getAddress());
    socket.send(
        new Frame.Welcome(
            endpoint.parameters(),
            admission.listensEverywhere(),
            ports,
            caller.listenerProof(),
            new Extensions(Extensions.ALL, endpoint.token(), null)));
  }

  @Override
  public void received(Frame frame) {
    if (frame instanceof Frame.Proposal proposal && !proposed && proposal.port() < ports.size()) {
      proposed = true;
      answer(proposal);
    } else if (frame instanceof Frame.Broken
        || frame instanceof Frame.Failed
        || frame instanceof Frame.Goodbye) {
      giveUp(null, !(frame instanceof Frame.Broken));
    } else {
      throw new Violation("a handshake out of order");
    }
  }

  /** A client that means to come again says so before it hangs up. */
  @Override
  public void broke(IOException cause) {
    giveUp(null, true);
  }

  @Override
  public void violated(Violation cause) {
    giveUp(new Frame.Failed(cause.getMessage()), true);
  }

  void abandon(@Nullable Frame lastWords) {
    over = true;
    expiry.cancel();
    if (lastWords != null) {
      socket.send(lastWords);
    }
    socket.close();
  }

  private void answer(Frame.Proposal proposal) {
    try {
      endpoint
          .services()
          .ports
          .newLink(
              ports.get(proposal.port()),
              QueueAddress.fromBytes(proposal.queue()),
              link -> accept(proposal, link),
              failure -> giveUp(new Frame.Broken(failure.getMessage()), false));
    } catch (IllegalArgumentException e) {
      giveUp(new Frame.Broken(String.valueOf(e.getMessage())), false);
    }
  }

  private void accept(Frame.Proposal proposal, DeviceLink link) {
    if (over) {
      link.close(() -> {});
      return;
    }
    over = true;
    expiry.cancel();
    Frame.Hello hello = caller.hello();
    admission.agreed(
        new Agreement(
            link,
            proposal.link(),
            socket,
            hello.parameters(),
            hello.extensions(),
            new Heartbeats.Key(hello.extensions().heartbeatToken(), endpoint.token(), false)));
  }

  private void giveUp(@Nullable Frame lastWords, boolean last) {
    if (!over) {
      abandon(lastWords);
      admission.handshakeFailed(last);
    }
  }
}
