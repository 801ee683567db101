package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.wire.Reason;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.DirectMemory;
import org.jspecify.annotations.Nullable;

/**
 * Takes a stream from TCP to a channel, on a thread that may wait. The directions leave one after
 * the other, the client's first. A writer pauses, and says at which byte. The reader reads up to
 * there, and answers with a random marker, which the writer puts into the TCP stream. That proves
 * that the channel and the connection have the same two ends. Either end may give up at any step,
 * and lose nothing.
 */
final class Move {
  /** When a client wants to move. The order is that of the wire. */
  enum Urgency {
    AT_ONCE,
    /** Once the server has had its {@link WarmUp}. */
    WHEN_WARM,
    /** The client has yet to have its own, and asks only whether a move could follow. */
    LATER
  }

  /** How long each step may take while it holds up a writer. */
  private static final Duration STEP = Duration.ofMillis(500);

  /** The rest is left for the program, which may well need all of it. */
  private static final long MIN_DIRECT_BYTES = 64 << 20;

  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private static final Reason COLD =
      new Reason(TcpCause.MOVING, "the code for a better link is being compiled");

  private final MovableStream stream;
  private final Urgency urgency;
  private @Nullable SocketChannel side;

  /** Makes a client's move. */
  Move(MovableStream stream) {
    this(
        stream,
        null,
        stream.movesAtOnce()
            ? Urgency.AT_ONCE
            : WarmUp.isOver(stream.options()) ? Urgency.WHEN_WARM : Urgency.LATER);
  }

  /** A server's move has the side connection that asks for it. */
  Move(MovableStream stream, @Nullable SocketChannel side, Urgency urgency) {
    this.stream = stream;
    this.side = side;
    this.urgency = urgency;
  }

  /** Returns how many bytes an end receives on the channel before those of the application. */
  static int handshakeBytes(boolean atClient) {
    return Long.BYTES + StreamInput.MARKER_BYTES + (atClient ? 0 : 1);
  }

  /** Returns what was in the way, if anything was. */
  Optional<Reason> run() {
    Reason obstacle = new Reason(TcpCause.FAULT, "the move was interrupted");
    try {
      if (stream.isClient) {
        asClient();
      } else {
        asServer();
      }
      return Optional.empty();
    } catch (Obstacle e) {
      obstacle = e.reason();
      // A server does not know a connection that has ended, and that says nothing of the path.
      if (stream.isClient
          && obstacle.cause() != TcpCause.FAULT
          && obstacle.cause() != TcpCause.MOVING
          && obstacle.cause() != TcpCause.QUIET
          && !(obstacle.cause() == TcpCause.PROXY && stream.isOver())) {
        KnownServers.refused(stream.remote, obstacle);
      }
    } catch (IOException | RuntimeException | OutOfMemoryError | LinkageError e) {
      obstacle =
          new Reason(
              TcpCause.FAULT,
              "the move failed: " + Objects.requireNonNullElse(e.getMessage(), e.toString()));
      // A bad setting or a missing jar shows only here, and would keep all connections on TCP
      // unseen.
      boolean lasting = e instanceof IllegalArgumentException || e instanceof LinkageError;
      Background.LOG.log(
          lasting && !WARNED.getAndSet(true) ? Level.WARNING : Level.DEBUG,
          "a connection stays on TCP",
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (side != null && !stream.isClient) {
      SideConnection.refuse(side, obstacle);
    } else if (side != null) {
      SideConnection.close(side);
    }
    stream.moveFailed(obstacle);
    return Optional.of(obstacle);
  }

  private void asClient() throws IOException, Obstacle, InterruptedException {
    Reason known = KnownServers.obstacle(stream.remote);
    if (known != null && !stream.options().demandsRdma()) {
      throw new Obstacle(known);
    }
    if (stream.hasMoved() && stream.isOver()) {
      throw new Obstacle(TcpCause.QUIET, "the server has ended its output");
    }
    SocketStream.Owner owner = stream.awaitOwner();
    requireMeans(owner);

    SocketChannel dialled = SideConnection.dial(stream, urgency);
    side = dialled;
    try {
      SideConnection.awaitAgreement(dialled, patience());
    } catch (Obstacle e) {
      if (e.reason().cause() == TcpCause.MOVING) {
        WarmUp.start(owner.rdma(), stream.options());
      }
      throw e;
    }
    Excursion way = open(owner, dialled);
    leave(way);
    follow(way);
    way.channel().send(ByteBuffer.allocate(1), patience());
    stream.moved(way);
    owner.moved();
    KnownServers.moved(stream.remote);
  }

  private void asServer() throws IOException, Obstacle, InterruptedException {
    SocketStream.Owner owner = stream.awaitOwner();
    requireMeans(owner);
    if (urgency == Urgency.LATER
        || (urgency == Urgency.WHEN_WARM && !WarmUp.isOver(stream.options()))) {
      WarmUp.start(owner.rdma(), stream.options());
      throw new Obstacle(COLD);
    }
    owner.domain(); // A failure to open it is a refusal.
    SideConnection.agree(Objects.requireNonNull(side));
    Excursion way = open(owner, side);
    follow(way);
    leave(way);
    receive(way, 1);
    stream.moved(way);
    owner.moved();
  }

  /** Spares the peer a side connection, and this process a domain, where neither can help. */
  private void requireMeans(SocketStream.Owner owner) throws Obstacle {
    StreamOptions options = stream.options();
    InetAddress peer = stream.remote.getAddress();
    String end = stream.isClient ? "client" : "server";
    if (options.fabric().upgrade() == FabricOptions.Upgrade.NEVER) {
      throw new Obstacle(TcpCause.SETTING, "hotverbs.upgrade is set to never at the " + end);
    } else if (DirectMemory.limit() < MIN_DIRECT_BYTES) {
      throw new Obstacle(
          TcpCause.SETTING,
          "the " + end + " has less than 64 MiB of direct memory; raise -XX:MaxDirectMemorySize");
    } else if (!peer.isLoopbackAddress()
        && !peer.equals(stream.local.getAddress())
        && options.devices().isEmpty()
        && Stream.concat(
                owner.rdma().devices().stream().map(RdmaDevice::info),
                owner.rdma().unusableDevices().keySet().stream())
            .allMatch(device -> device.subsystem() == DeviceInfo.Subsystem.SOFTWARE)) {
      throw new Obstacle(TcpCause.NO_ROUTE, "the " + end + "'s host has no RDMA NIC");
    }
  }

  private Excursion open(SocketStream.Owner owner, SocketChannel session)
      throws IOException, Obstacle, InterruptedException {
    Excursion way =
        new Excursion(stream.options(), stream.isClient, owner, session, stream::channelEnded);
    side = null;
    stream.begin(way, owner);
    way.awaitDevice();
    return way;
  }

  private void leave(Excursion way) throws IOException, Obstacle, InterruptedException {
    await(() -> stream.pauseOutput(way), "its socket is full");
    way.channel()
        .send(ByteBuffer.allocate(Long.BYTES).putLong(0, stream.outputPosition()), patience());
    ByteBuffer marker = receive(way, StreamInput.MARKER_BYTES);
    await(() -> stream.writeMarker(way, marker), "its socket is full");
  }

  private void follow(Excursion way) throws IOException, Obstacle, InterruptedException {
    long position = receive(way, Long.BYTES).getLong();
    await(() -> stream.expectMarker(way, position), "the application does not read");
    way.channel().send(way.marker.duplicate(), patience());
    await(() -> stream.findMarker(way), "the peer did not prove that it holds the connection");
  }

  private ByteBuffer receive(Excursion way, int length) throws Obstacle, InterruptedException {
    ByteBuffer message = way.channel().receive(patience());
    if (message == null || message.remaining() != length) {
      throw new Obstacle(TcpCause.FAULT, "the peer gave the move up");
    }
    return message;
  }

  /** A step is rare and short, so it polls, and needs no help from the owner's selector. */
  private void await(Step step, String obstacle) throws IOException, Obstacle {
    long deadline = Deadlines.after(patience());
    for (long pause = 20_000; !step.isDone(); pause = Math.min(2 * pause, 2_000_000)) {
      if (Deadlines.until(deadline) <= 0) {
        throw new Obstacle(TcpCause.FAULT, "the move was given up, as " + obstacle);
      }
      LockSupport.parkNanos(pause);
    }
  }

  private Duration patience() {
    return stream.holdsUpWriter() ? STEP : Excursion.setUpTime(stream.options());
  }

  private interface Step {
    boolean isDone() throws IOException, Obstacle;
  }
}
