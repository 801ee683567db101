package org.hotverbs.channel.internal.session;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.UUID;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Introduction;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The one session of a channel that carries a socket's stream. The stream has its own TCP
 * connection to go back to, so this channel ends at the first fault, and nobody lists or counts it.
 */
public final class SideSession implements Connection.SessionFinder, FrameSocket.Reader {
  private static final byte[] NO_PROOF = new byte[HmacChallenge.BYTES];

  private final LocalEndpoint endpoint;
  private final FrameSocket socket;
  private final Runnable opened;
  private final Consumer<Connection> ending;
  private final Connection connection;

  /** What a client has said of itself. */
  private @Nullable Introduction own;

  private boolean attached;

  private SideSession(
      LocalEndpoint endpoint, FrameSocket socket, Runnable opened, Consumer<Connection> ending) {
    this.endpoint = endpoint;
    this.socket = socket;
    this.opened = opened;
    this.ending = ending;
    connection = new Connection(endpoint, this, socket.remote());
  }

  /**
   * Starts a channel on a connected socket. Both tasks run under the domain's lock, {@code ending}
   * while the channel still has its messages.
   */
  public static Connection start(
      LocalEndpoint endpoint,
      SocketChannel tcp,
      boolean isClient,
      Runnable opened,
      Consumer<Connection> ending)
      throws IOException {
    DomainServices services = endpoint.services();
    FrameSocket socket = FrameSocket.accepted(services.sockets, tcp);
    return services.loop.call(
        () -> {
          if (!endpoint.takesChannels()) {
            throw new RdmaException(RdmaException.Kind.CLOSED, "the domain was closed");
          }
          SideSession session = new SideSession(endpoint, socket, opened, ending);
          socket.joinDomain(services.sockets);
          socket.passTo(session);
          if (isClient) {
            session.introduce();
          }
          return session.connection;
        });
  }

  @Override
  public boolean isAuxiliary() {
    return true;
  }

  @Override
  public void opened() {
    opened.run();
  }

  @Override
  public void ending() {
    ending.accept(connection);
  }

  @Override
  public void ended(@Nullable Frame lastWords) {
    if (!attached) {
      socket.close();
    }
  }

  @Override
  public void received(Frame frame) {
    Terms terms;
    if (own == null
        && frame instanceof Frame.Hello hello
        && hello.purpose() == Frame.Purpose.OPEN) {
      terms = Terms.welcome(endpoint, new Backlog.Verified(socket, hello, NO_PROOF), false);
    } else if (own != null && frame instanceof Frame.Welcome welcome) {
      terms =
          new Terms(
              socket, true, Frame.Purpose.OPEN, own, welcome.listener(), welcome.direct(), false);
    } else {
      throw new Violation("a handshake out of order");
    }
    attached = true;
    connection.attach(terms);
  }

  @Override
  public void broke(IOException cause) {
    connection.fail("the peer gave the move up");
  }

  @Override
  public void violated(Violation cause) {
    connection.fail(String.valueOf(cause.getMessage()));
  }

  private void introduce() {
    own = endpoint.introduction(endpoint.token());
    socket.send(
        new Frame.Hello(
            new UUID(0, 0),
            Frame.Purpose.OPEN,
            own,
            socket.local(),
            socket.remote(),
            NO_PROOF,
            NO_PROOF));
  }
}
