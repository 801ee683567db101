package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelHandler;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.ChannelStream;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.DomainHandle;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.protocol.Gather;
import org.hotverbs.channel.internal.receive.OwnInbox;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.channel.internal.session.LocalEndpoint;
import org.hotverbs.channel.internal.session.SideSession;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Reason;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;

/**
 * One stay of a stream on a channel. When the channel ends, for whatever reason, this keeps what
 * the application has not read and what the peer may lack, so that TCP can take over.
 */
final class Excursion implements ChannelHandler {
  /**
   * What a socket's send buffer can be made to hold, so that an exit never waits for the reader.
   */
  private static final int MAX_UNDELIVERED_BYTES = 384 << 10;

  /**
   * With less of the budget for each channel, a quick reader would queue for memory behind slow
   * ones.
   */
  private static final long LARGE_READER_BYTES = 2 << 20;

  private static final int SMALL_READER_CREDIT = 248 << 10;
  private static final int MAX_MESSAGE_BYTES = 64 << 10;

  private static final ByteBuffer NONE = ByteBuffer.allocate(0);

  final ByteBuffer marker = ByteBuffer.wrap(HmacChallenge.nonce(), 0, StreamInput.MARKER_BYTES);

  private final Consumer<Excursion> whenEnded;
  private final SocketStream.Owner owner;
  private final Endpoint endpoint;
  private final DomainLoop loop;
  private final CountDownLatch settled = new CountDownLatch(1);
  private final Connection connection;
  private final ChannelStream bytes;

  /** Whether the handler has been told of input that has not been read since. */
  private volatile boolean hasInput;

  // Set under the domain's lock, as the channel ends.
  private ByteBuffer unread = NONE;
  private ByteBuffer undelivered = NONE;
  private long messageBytes;

  // Used under the stream's lock.
  private long sent;
  private long received;

  /** Starts the channel on a side connection. {@code whenEnded} runs with no lock held. */
  Excursion(
      StreamOptions options,
      boolean isClient,
      SocketStream.Owner owner,
      SocketChannel side,
      Consumer<Excursion> whenEnded)
      throws IOException {
    this.whenEnded = whenEnded;
    this.owner = owner;
    Domain domain = owner.domain();
    endpoint = domain.createEndpoint(channelOptions(options, (DomainHandle) domain));
    LocalEndpoint local = (LocalEndpoint) endpoint;
    loop = local.services().loop;
    try {
      connection = SideSession.start(local, side, isClient, settled::countDown, this::keepBytes);
    } catch (IOException | RuntimeException e) {
      endpoint.close();
      throw e;
    }
    loop.run(() -> connection.protocol.sends.limitUndelivered(MAX_UNDELIVERED_BYTES));
    bytes = connection.handle().nonBlockingStream();
  }

  /**
   * Returns how long a step may take that holds nobody up. The peer may have to load its drivers.
   */
  static Duration setUpTime(StreamOptions options) {
    return Duration.ofMillis(Math.max(10_000, options.greetingMillis()));
  }

  Channel channel() {
    return connection.handle();
  }

  /** Waits until the channel runs on a device. */
  void awaitDevice() throws InterruptedException, Obstacle {
    settled.await(); // The channel has a deadline of its own.
    ChannelStatus status = channel().status();
    Reason last = loop.call(connection::lastReason);
    if (last != null) {
      throw new Obstacle(last);
    } else if (status.state() != Channel.State.OPEN) {
      throw new Obstacle(
          TcpCause.FAULT,
          Objects.requireNonNullElse(status.lastError(), "the peer gave the move up"));
    }
  }

  void carry() {
    channel().setHandler(this);
  }

  boolean hasInput() {
    return hasInput;
  }

  /** Returns -1 once the channel is of no more use. */
  int read(ByteBuffer into) {
    // The handler is called again if more is left, unless nothing could be taken.
    hasInput &= !into.hasRemaining();
    try {
      int count = bytes.read(into);
      received += Math.max(0, count);
      return count;
    } catch (IOException e) {
      return -1;
    }
  }

  /** Returns -1 if the channel is of no more use, and has taken nothing. */
  long write(ByteBuffer[] parts, int first, int count) {
    long before = Gather.remaining(parts, first, count);
    boolean failed = false;
    try {
      bytes.write(parts, first, count);
    } catch (IOException | OutOfMemoryError e) {
      failed = true;
    }
    long taken = before - Gather.remaining(parts, first, count);
    sent += taken;
    if (failed && taken > 0) {
      loop.run(() -> connection.failSoon("there is no memory for its messages"));
    }
    return failed && taken == 0 ? -1 : taken;
  }

  /** Ends the channel, and returns why it had failed, if it had. */
  @Nullable String end() {
    loop.run(() -> connection.end(Channel.State.CLOSED, null, connection.protocol.goodbye()));
    Background.execute(endpoint::close);
    return connection.failure();
  }

  /** Gives the input what is left for it, and returns the count of all that came. */
  long returnInput(StreamInput input, int handshakeBytes) {
    int left = (int) Math.max(0, messageBytes - handshakeBytes - received);
    input.returned(unread.position(unread.limit() - left), received + left);
    return received + left;
  }

  void returnOutput(StreamOutput output, long peerHas, long ownCount) throws IOException {
    int lacking = (int) Math.max(0, Math.min(undelivered.remaining(), sent - Math.max(0, peerHas)));
    output.returned(undelivered.position(undelivered.limit() - lacking), sent, ownCount);
  }

  @Override
  public void readable(Channel ready) {
    hasInput = true;
    owner.readable();
  }

  @Override
  public void writable(Channel ready) {
    owner.writable();
  }

  private void keepBytes(Connection ending) {
    settled.countDown();
    undelivered = ending.protocol.sends.undelivered();
    unread = ((OwnInbox) ending.protocol.inbox).drain();
    messageBytes = ending.protocol.receives.messageBytes();
    // The stream's lock comes before the domain's.
    Background.execute(() -> whenEnded.accept(this));
  }

  private static ChannelOptions channelOptions(StreamOptions options, DomainHandle domain) {
    // With less than the default credit, a peer sends only small messages, which pin no memory.
    int credit =
        domain.nextShareOfBudget() >= LARGE_READER_BYTES
            ? options.creditBytes()
            : Math.min(options.creditBytes(), SMALL_READER_CREDIT);
    return ChannelOptions.builder()
        .connectTimeout(setUpTime(options))
        .silenceTimeout(Duration.ofMillis(options.silenceMillis()))
        .maxMessageBytes(MAX_MESSAGE_BYTES)
        .creditBytes(credit)
        .devices(options.devices().toArray(String[]::new))
        .fabric(
            FabricOptions.builder()
                .upgrade(FabricOptions.Upgrade.ALWAYS)
                .build()
                .orElse(options.fabric()))
        .build();
  }
}
