package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.jspecify.annotations.Nullable;

/** Waits a moment for the first bytes of a socket that may be a side connection. */
final class ClaimVisit implements Doorman.Visit {
  private static final Duration PATIENCE = Duration.ofMillis(200);

  private final SocketChannel socket;
  private final StreamOptions options;
  private final long deadline = Deadlines.after(PATIENCE);
  private final ByteBuffer first = ByteBuffer.allocate(64);
  private final CompletableFuture<@Nullable SocketStream> result = new CompletableFuture<>();

  private ClaimVisit(SocketChannel socket, StreamOptions options) {
    this.socket = socket;
    this.options = options;
  }

  static CompletableFuture<@Nullable SocketStream> start(
      SocketChannel socket, StreamOptions options) {
    ClaimVisit visit = new ClaimVisit(socket, options);
    try {
      Doorman.watch(socket, visit);
    } catch (IOException e) {
      visit.end();
    }
    return visit.result;
  }

  @Override
  public boolean proceed() {
    try {
      return socket.read(first) != 0;
    } catch (IOException e) {
      return true; // The application finds the end.
    }
  }

  @Override
  public long deadline() {
    return deadline;
  }

  @Override
  public void end() {
    if (Opening.CLAIM.starts(first.flip(), SideConnection.CLAIM_BYTES)) {
      SideConnection.answer(socket, first);
      result.complete(null);
    } else {
      var unused = Entrance.admit(socket, options, first).thenAccept(result::complete);
    }
  }
}
