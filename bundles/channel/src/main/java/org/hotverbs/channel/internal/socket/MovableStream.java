package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.link.TcpLink;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.session.ChannelEvents;
import org.hotverbs.channel.internal.session.Statuses;
import org.hotverbs.channel.internal.session.Totals;
import org.hotverbs.channel.internal.session.Traffic;
import org.hotverbs.channel.internal.wire.Reason;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;

/**
 * A stream, which is on TCP, moving or on a channel. Its monitor guards all its parts, and is taken
 * before a domain's lock. Its owner is told of changes with no lock held.
 */
final class MovableStream implements SocketStream {
  private enum Place {
    TCP,
    /** A move has been asked for, and TCP carries on. */
    MOVING,
    /** The output waits for the move. */
    PAUSED,
    /** The output has its marker, and still waits. */
    MARKED,
    CHANNEL
  }

  private static final Reason QUIET =
      new Reason(TcpCause.QUIET, "it is not busy enough to gain from a move");
  private static final Reason MOVING =
      new Reason(TcpCause.MOVING, "it is looking for a better link");
  private static final Reason NEVER =
      new Reason(TcpCause.SETTING, "hotverbs.upgrade is set to never");

  private static final long OWNER_NANOS = TimeUnit.SECONDS.toNanos(2);
  private static final long MAX_POLL_MILLIS = 100;

  final boolean isClient;
  final InetSocketAddress local;
  final InetSocketAddress remote;

  private final long id = Totals.nextId();
  private final long createdAt = System.nanoTime();
  private final StreamInput input;
  private final StreamOutput output;
  private final Closing closing;
  private final Pace pace = new Pace();
  private final Traffic traffic = new Traffic();
  private final ByteBuffer[] single = new ByteBuffer[1];
  private volatile StreamOptions options;
  private @Nullable Preface preface;
  private @Nullable Owner owner;
  private Place place = Place.TCP;
  private @Nullable Excursion excursion;
  private Reason reason = QUIET;
  private @Nullable String lastError;
  private @Nullable String fallback;

  /** The next look at the pace, or the next move. */
  private @Nullable Future<?> timer;

  private @Nullable ByteBuffer early;
  private boolean hasMoved;
  private boolean finishing;
  private boolean watchedAtExit;
  private long movedAt;
  private long restsUntil = createdAt;
  private long sentBytes;
  private long receivedBytes;
  private long failovers;

  MovableStream(
      SocketChannel socket, boolean isClient, StreamOptions options, @Nullable ByteBuffer first) {
    this.isClient = isClient;
    this.options = options;
    local = (InetSocketAddress) socket.socket().getLocalSocketAddress();
    remote = (InetSocketAddress) socket.socket().getRemoteSocketAddress();
    output = new StreamOutput(socket);
    input = new StreamInput(socket, this::takeOwnBytes);
    closing = new Closing(socket, input, output);
    early = first;
    Streams.add(this);
    if (!options.demandsPeer()) {
      takeEarlyBytes();
    }
  }

  @Override
  public synchronized int read(ByteBuffer into) throws IOException {
    requireOpen();
    Excursion way = excursion;
    int bytes = 0;
    if (way == null || input.held().hasRemaining() || !input.hasLeftAt(way.marker)) {
      bytes = input.read(into);
    } else if (place == Place.CHANNEL) {
      bytes = way.read(into);
    } else if (input.pollHeader()) {
      bytes = -1;
    }
    if (bytes < 0 && way != null) {
      comeBack(QUIET);
      bytes = input.read(into);
    }
    if (bytes > 0) {
      receivedBytes += bytes;
      count(bytes);
    }
    return bytes;
  }

  @Override
  public long read(ByteBuffer[] parts) throws IOException {
    return read(parts, 0, parts.length);
  }

  @Override
  public synchronized long read(ByteBuffer[] parts, int first, int count) throws IOException {
    for (int i = first; i < first + count; i++) {
      if (parts[i].hasRemaining()) {
        return read(parts[i]);
      }
    }
    return 0;
  }

  @Override
  public synchronized int write(ByteBuffer from) throws IOException {
    single[0] = from;
    try {
      return (int) write(single, 0, 1);
    } finally {
      Arrays.fill(single, null);
    }
  }

  @Override
  public long write(ByteBuffer[] parts) throws IOException {
    return write(parts, 0, parts.length);
  }

  @Override
  public synchronized long write(ByteBuffer[] parts, int first, int count) throws IOException {
    requireOutput();
    if (input.failure() != null) {
      output.endGrace();
    }
    if (place == Place.PAUSED || place == Place.MARKED) {
      return sent(output.hold(parts, first, count));
    }
    long bytes =
        place == Place.CHANNEL ? Objects.requireNonNull(excursion).write(parts, first, count) : 0;
    if (bytes < 0) {
      comeBack(QUIET);
    }
    return sent(waitsForSocket() ? output.write(parts, first, count) : bytes);
  }

  @Override
  public synchronized long transferFrom(Source source) throws IOException {
    requireOutput();
    return waitsForSocket() ? sent(output.transferFrom(source)) : source.transferTo(this);
  }

  @Override
  public synchronized boolean hasInput() {
    return input.held().hasRemaining()
        || (excursion == null ? input.hasEnded() : place == Place.CHANNEL && excursion.hasInput());
  }

  @Override
  public synchronized boolean socketReadable() {
    if (place == Place.CHANNEL && input.pollHeader()) {
      comeBack(QUIET);
    }
    return excursion == null && input.isPlain();
  }

  @Override
  public synchronized boolean waitsForSocket() {
    return place == Place.TCP || place == Place.MOVING;
  }

  @Override
  public synchronized void setOwner(Owner next) {
    comeBack(QUIET);
    owner = next;
    notifyAll();
  }

  @Override
  public void setOptions(StreamOptions next) {
    options = next;
  }

  @Override
  public synchronized void setLinger(int seconds) throws IOException {
    output.setLinger(seconds);
  }

  @Override
  public synchronized Optional<String> device() {
    return place == Place.CHANNEL
        ? Optional.of(Objects.requireNonNull(excursion).channel().device())
        : Optional.empty();
  }

  @Override
  public ChannelStatus status() {
    Excursion way;
    ChannelStatus own;
    synchronized (this) {
      traffic.settle(sentBytes, receivedBytes);
      way = place == Place.CHANNEL ? excursion : null;
      Reason why =
          options.fabric().upgrade() == FabricOptions.Upgrade.NEVER
              ? NEVER
              : place == Place.TCP ? reason : MOVING;
      own =
          new ChannelStatus(
              id,
              ChannelEvents.text(remote),
              ChannelEvents.text(local),
              closing.isClosed() ? Channel.State.CLOSED : Channel.State.OPEN,
              TcpLink.NAME,
              TcpLink.NAME,
              TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - createdAt),
              sentBytes,
              receivedBytes,
              0,
              input.held().remaining(),
              0,
              failovers,
              null,
              0,
              lastError,
              fallback,
              why.cause(),
              why.text(),
              options.encrypted());
    }
    return way == null ? own : Statuses.carriedBy(own, way.channel().status());
  }

  @Override
  public synchronized void stayOnTcp() {
    closing.stay();
    comeBack(QUIET);
    finish(1);
  }

  @Override
  public synchronized void shutdownOutput() throws IOException {
    requireOpen();
    closing.stay();
    comeBack(new Reason(TcpCause.QUIET, "its output has been shut down"));
    closing.shutdown();
    if (!closing.proceed()) {
      finish(1);
    }
  }

  @Override
  public synchronized boolean isOpen() {
    return !closing.isClosed();
  }

  @Override
  public synchronized void close() {
    if (!closing.isClosed()) {
      closing.stay();
      comeBack(QUIET);
      cancelTimer();
      closing.close();
      traffic.settle(sentBytes, receivedBytes);
      Streams.remove(this);
      finish(1);
      notifyAll();
    }
  }

  StreamOptions options() {
    return options;
  }

  boolean movesAtOnce() {
    return options.demandsRdma()
        || !options.devices().isEmpty()
        || options.fabric().upgrade() == FabricOptions.Upgrade.ALWAYS;
  }

  synchronized void sendHello() throws IOException {
    preface().sendHello();
    takeEarlyBytes();
  }

  synchronized boolean findGreeting() throws IOException {
    return preface().findGreeting();
  }

  /** Starts a client's move, whose result is what was in the way. */
  synchronized CompletableFuture<Optional<Reason>> move() {
    if (place != Place.TCP || closing.isLast()) {
      return CompletableFuture.completedFuture(Optional.of(reason));
    }
    place = Place.MOVING;
    return CompletableFuture.supplyAsync(new Move(this)::run, Background.CLIENT_MOVES);
  }

  /** Starts a server's move. Anybody can ask for one, so this disturbs no other. */
  synchronized void claimed(SocketChannel side, Move.Urgency urgency) throws Obstacle {
    if (place != Place.TCP || closing.isLast()) {
      throw new Obstacle(TcpCause.FAULT, "the server is moving or closing the connection");
    }
    place = Place.MOVING;
    Background.SERVER_MOVES.execute(new Move(this, side, urgency)::run);
  }

  synchronized Owner awaitOwner() throws InterruptedException, Obstacle {
    long deadline = System.nanoTime() + OWNER_NANOS;
    while (owner == null && !closing.isLast() && Deadlines.until(deadline) > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, Deadlines.until(deadline));
    }
    if (owner == null || closing.isLast()) {
      throw new Obstacle(TcpCause.FAULT, "the connection is not in use");
    }
    return owner;
  }

  synchronized void begin(Excursion way, Owner itsOwner) throws Obstacle {
    excursion = way;
    if (closing.isLast() || !itsOwner.equals(owner)) {
      throw new Obstacle(TcpCause.FAULT, "the connection is closing, or has changed its thread");
    } else if (!ExitHook.watch(this)) {
      throw new Obstacle(
          TcpCause.FAULT,
          "the JVM is exiting, or " + ExitHook.MAX_STREAMS + " connections have moved already");
    }
    watchedAtExit = true;
  }

  synchronized boolean pauseOutput(Excursion way) throws IOException, Obstacle {
    require(way);
    place = Place.PAUSED;
    boolean flushed = output.flush();
    output.push();
    return flushed;
  }

  synchronized boolean isOver() {
    if (excursion == null && !closing.isLast()) {
      input.readAhead();
      tellOwner();
    }
    return closing.isLast() || input.hasEnded();
  }

  synchronized boolean hasMoved() {
    return hasMoved;
  }

  synchronized boolean holdsUpWriter() {
    return !waitsForSocket() && sentBytes > output.heldBytes();
  }

  synchronized long outputPosition() {
    return output.position();
  }

  synchronized boolean writeMarker(Excursion way, ByteBuffer marker) throws IOException, Obstacle {
    require(way);
    place = output.leave(marker) ? Place.MARKED : place;
    return place == Place.MARKED;
  }

  /** Reads up to a position, and returns whether it is there. */
  synchronized boolean expectMarker(Excursion way, long position) throws Obstacle {
    require(way);
    if (input.position() < position) {
      input.readAhead();
      tellOwner();
    }
    if (input.position() > position
        || input.hasEnded()
        || (input.position() == position && !input.expect(way.marker))) {
      throw new Obstacle(TcpCause.FAULT, "the connection is not where the peer says");
    }
    return input.position() == position;
  }

  synchronized boolean findMarker(Excursion way) throws Obstacle {
    require(way);
    input.pollMarker();
    if (!input.hasLeftAt(way.marker) && !input.expects(way.marker)) {
      throw new Obstacle(TcpCause.FAULT, "the peer did not prove that it holds the connection");
    }
    return input.hasLeftAt(way.marker);
  }

  void moved(Excursion way) throws Obstacle {
    ChannelStatus status = way.channel().status();
    synchronized (this) {
      require(way);
      if (!output.release(way)) {
        throw new Obstacle(TcpCause.FAULT, "there is no memory for its messages");
      }
      place = Place.CHANNEL;
      movedAt = System.nanoTime();
      hasMoved = true;
      traffic.settle(sentBytes, receivedBytes);
      traffic.setWire(Objects.requireNonNullElse(status.wire(), TcpLink.NAME));
      way.carry();
      if (isClient && !movesAtOnce()) {
        schedule(this::lookAtPace, Pace.WINDOW_MILLIS);
      }
      tellOwner();
    }
  }

  synchronized void moveFailed(Reason obstacle) {
    comeBack(obstacle);
    place = Place.TCP;
    reason = obstacle;
    // An end that is warming up is asked again as soon as the pace allows.
    rest(obstacle.cause() == TcpCause.MOVING ? Long.MAX_VALUE : 0);
  }

  synchronized void channelEnded(Excursion way) {
    if (excursion == way && place == Place.CHANNEL) {
      comeBack(QUIET);
    }
  }

  /** Ends the channel, if there is one, and has TCP carry on where that stopped. */
  private void comeBack(Reason why) {
    Excursion way = excursion;
    if (way == null) {
      return;
    }
    Place from = place;
    excursion = null;
    // A move that is under way notices at its next step, and no other may start before that.
    place = from == Place.CHANNEL ? Place.TCP : Place.MOVING;
    String failure = way.end();
    fallback = way.channel().fallback().orElse(null);
    long received = 0;
    if (input.hasLeftAt(way.marker)) {
      received = way.returnInput(input, Move.handshakeBytes(isClient));
      input.pollHeader();
    }
    try {
      if (from == Place.MARKED || from == Place.CHANNEL) {
        way.returnOutput(output, input.peerReceived(), received);
      }
    } catch (IOException e) {
      input.end(e);
    }
    output.release();
    reason = why;
    if (from == Place.CHANNEL) {
      noteReturn(failure);
    } else {
      closing.moveCut();
    }
    finish(1);
    tellOwner();
  }

  private void noteReturn(@Nullable String failure) {
    traffic.settle(sentBytes, receivedBytes);
    traffic.setWire(TcpLink.NAME);
    if (failure != null && !input.hasEnded()) {
      lastError = failure;
      reason = new Reason(TcpCause.FAULT, failure);
      failovers++;
      Totals.FAILOVERS.increment();
    }
    rest(System.nanoTime() - movedAt);
  }

  private void startMove() {
    var unused = move(); // The move notes its own outcome.
  }

  private void rest(long stayNanos) {
    cancelTimer();
    if (isClient && !closing.isLast() && !input.hasEnded()) {
      long millis = pace.restMillis(stayNanos);
      restsUntil = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
      if (movesAtOnce()) {
        schedule(this::startMove, millis);
      }
    }
  }

  private synchronized void lookAtPace() {
    long now = System.nanoTime();
    if (place == Place.CHANNEL && pace.hasThinnedOut(now, now - movedAt)) {
      comeBack(QUIET);
    } else if (place == Place.CHANNEL) {
      schedule(this::lookAtPace, Pace.WINDOW_MILLIS);
    }
  }

  private long sent(long bytes) {
    if (bytes > 0) {
      sentBytes += bytes;
      count(bytes);
    }
    return bytes;
  }

  private void count(long bytes) {
    if (pace.count(bytes) && place == Place.TCP && isClient) {
      long now = System.nanoTime();
      if (pace.isBusy(now)
          && now - restsUntil >= 0
          && (owner == null || owner.gainsFromMove())
          && options.fabric().upgrade() != FabricOptions.Upgrade.NEVER) {
        startMove();
      }
    }
  }

  /** Tries to finish what is owed, and again later until it has. */
  private void finish(long retryMillis) {
    boolean done;
    try {
      done = closing.proceed();
    } catch (IOException e) {
      done = !closing.isClosed() || closing.abandon();
    }
    if (!done && !finishing) {
      finishing = true;
      var unused =
          Background.schedule(
              () -> finishAgain(Math.min(MAX_POLL_MILLIS, 2 * retryMillis)), retryMillis);
    } else if (done && watchedAtExit && excursion == null) {
      watchedAtExit = false;
      ExitHook.forget(this);
    }
  }

  private synchronized void finishAgain(long retryMillis) {
    finishing = false;
    finish(retryMillis);
    if (input.hasEnded()) {
      tellOwner();
    }
  }

  private void takeEarlyBytes() {
    if (early != null) {
      input.begin(early);
      early = null;
    }
  }

  private void takeOwnBytes(ByteBuffer first) {
    preface().answer(first);
    finish(1);
  }

  private Preface preface() {
    if (preface == null) {
      preface = new Preface(isClient, options, input, output);
    }
    return preface;
  }

  private void tellOwner() {
    Owner told = owner;
    if (told != null && !closing.isClosed()) {
      Background.execute(
          () -> {
            if (hasInput()) {
              told.readable();
            }
            told.writable();
          });
    }
  }

  private void schedule(Runnable task, long millis) {
    cancelTimer();
    timer = Background.schedule(task, millis);
  }

  private void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private void require(Excursion way) throws Obstacle {
    if (!way.equals(excursion) || way.channel().state() != Channel.State.OPEN) {
      throw new Obstacle(TcpCause.FAULT, "the move was given up");
    }
  }

  private void requireOpen() throws ClosedChannelException {
    if (closing.isClosed()) {
      throw new ClosedChannelException();
    }
  }

  private void requireOutput() throws ClosedChannelException {
    if (closing.isShut()) {
      throw new ClosedChannelException();
    }
  }
}
