package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.device.LinkSpec;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Extensions;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.QueueAddress;
import org.jspecify.annotations.Nullable;

/** The listener's half of setting up one link, from the Welcome on. */
final class ServerHandshake implements ControlSocket.Reader {
  /** Hears once how it ended, unless it is abandoned. */
  interface Owner {
    void agreed(Agreement agreement);

    /** With {@code last}, the client has no reason to come again. */
    void handshakeFailed(boolean last, String why);
  }

  private static final String CLIENT_LEFT = "the client has left";

  private final Owner owner;
  private final boolean everywhere;
  private final Callers.Verified caller;
  private final LocalEndpoint endpoint;
  private final ControlSocket socket;
  private final Task expiry;
  private @Nullable LocalPorts offered;
  private List<PortAddress> ports = List.of();
  private String obstacles = "";
  private boolean proposed;
  private boolean over;

  ServerHandshake(
      Owner owner, LocalEndpoint endpoint, Callers.Verified caller, boolean everywhere) {
    this.owner = owner;
    this.endpoint = endpoint;
    this.caller = caller;
    this.everywhere = everywhere;
    socket = caller.socket();
    expiry =
        new Task(endpoint.services().loop, () -> giveUp(null, false, "the client went silent"));
  }

  void start(@Nullable String refusal) {
    try {
      socket.readOn(endpoint.services().loop.control, this);
    } catch (IOException e) {
      broke(e);
      return;
    }
    if (refusal != null) {
      giveUp(new Frame.Failed(refusal), true, refusal);
      return;
    }
    expiry.scheduleAfter(endpoint.options().connectTimeout().toNanos());
    Extensions client = caller.hello().extensions();
    // A client that cannot ask for RoCE's port may have only a NIC.
    boolean rocePort = client.has(Extensions.WANTS_ROCE_PORT) || !client.has(Extensions.PROBES);
    endpoint.services().lentDevices.provide(endpoint, socket, rocePort, this::welcome);
  }

  @Override
  public void received(Frame frame) {
    if (frame instanceof Frame.Proposal proposal && !proposed && proposal.port() < ports.size()) {
      proposed = true;
      answer(proposal);
    } else if (frame instanceof Frame.Failed failed) {
      String here = obstacles.isEmpty() ? "" : "; here, " + obstacles;
      giveUp(null, true, "the client gave up: " + failed.reason() + here);
    } else if (frame instanceof Frame.Broken || frame instanceof Frame.Goodbye) {
      giveUp(null, frame instanceof Frame.Goodbye, CLIENT_LEFT);
    } else {
      throw new Violation("a handshake out of order");
    }
  }

  /** A client that means to come again says so before it hangs up. */
  @Override
  public void broke(IOException cause) {
    giveUp(null, true, CLIENT_LEFT);
  }

  @Override
  public void violated(Violation cause) {
    giveUp(new Frame.Failed(cause.getMessage()), true, cause.getMessage());
  }

  void abandon(@Nullable Frame lastWords) {
    over = true;
    expiry.cancel();
    if (lastWords != null) {
      socket.send(lastWords);
    }
    socket.close();
  }

  private void welcome() {
    if (!over) {
      offered = new LocalPorts(endpoint, socket.local().getAddress());
      ports = offered.addresses();
      obstacles = String.join("; ", offered.obstacles());
      List<String> named = endpoint.options().devices();
      if (obstacles.isEmpty() && ports.isEmpty() && !named.isEmpty()) {
        obstacles = "only " + named + " may be used, and there is no such device";
      }
      socket.send(
          new Frame.Welcome(
              endpoint.parameters(),
              everywhere,
              ports,
              caller.listenerProof(),
              new Extensions(Extensions.ALL, endpoint.token(), null),
              obstacles));
    }
  }

  private void answer(Frame.Proposal proposal) {
    try {
      endpoint
          .services()
          .ports
          .newLink(
              LinkSpec.of(ports.get(proposal.port()), endpoint.fabric(), LinkSpec.MAX_MTU),
              QueueAddress.fromBytes(proposal.queue()),
              link -> accept(proposal, link),
              this::cannotLink);
    } catch (IllegalArgumentException e) {
      cannotLink(e);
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
    owner.agreed(
        new Agreement(
            link,
            proposal.link(),
            socket,
            hello.parameters(),
            hello.extensions(),
            new Heartbeats.Key(hello.extensions().heartbeatToken(), endpoint.token(), false),
            fallbackCause(proposal)));
  }

  private @Nullable String fallbackCause(Frame.Proposal proposal) {
    LocalPorts here = Objects.requireNonNull(offered);
    PortAddress chosen = ports.get(proposal.port());
    if (!chosen.isSoftware() || !here.hasNicAbove(chosen)) {
      return null;
    }
    List<String> causes = new ArrayList<>(here.nicObstacles());
    if (!proposal.remark().isEmpty()) {
      causes.add("the peer says: " + proposal.remark());
    }
    return causes.isEmpty()
        ? "the peer has no NIC that it can use with one here"
        : String.join("; ", causes);
  }

  private void cannotLink(RuntimeException cause) {
    String why = String.valueOf(cause.getMessage());
    giveUp(new Frame.Broken(why), false, why);
  }

  private void giveUp(@Nullable Frame lastWords, boolean last, String why) {
    if (!over) {
      abandon(lastWords);
      owner.handshakeFailed(last, why);
    }
  }
}
