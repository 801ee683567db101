package org.hotverbs.channel.internal.socket;

import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Preamble;
import org.hotverbs.channel.socket.StreamOptions;
import org.jspecify.annotations.Nullable;

/**
 * What Hotverbs itself may say at the start of a stream's connection. Used under the stream's lock.
 */
final class Preface {

  private final boolean isClient;
  private final StreamInput input;
  private final StreamOutput output;
  private final Greeting greeting;

  Preface(boolean isClient, StreamOptions options, StreamInput input, StreamOutput output) {
    this.isClient = isClient;
    this.input = input;
    this.output = output;
    greeting = new Greeting(isClient, options);
  }

  void sendHello() throws IOException {
    output.owe(greeting.hello());
    output.flush();
  }

  /** Returns whether the peer has greeted by now. */
  boolean findGreeting() throws IOException {
    input.readAhead();
    boolean found = input.failure() == null && greeting.findReply(input.held(), output);
    output.flush();
    if (!found && input.hasEnded()) {
      throw Objects.requireNonNullElseGet(
          input.failure(),
          () ->
              new EOFException(
                  "the peer hung up: it is not Hotverbs, or does not have the same secret"));
    }
    return found;
  }

  /**
   * Answers a greeting, a channel's client, or a side connection that could not be told by its
   * port.
   */
  void answer(ByteBuffer first) {
    try {
      if (!isClient && Opening.CLAIM.starts(first, SideConnection.CLAIM_BYTES)) {
        output.owe(Opening.CLAIM_HEARD.with(0).flip());
        output.owe(SideConnection.refusal(SideConnection.UNKNOWN));
        turnAway(first, null);
      } else if (!isClient && first.remaining() >= Preamble.LENGTH && Preamble.mayStart(first)) {
        ByteBuffer refusal = ByteBuffer.allocate(Frames.MAX_BYTES);
        Frames.encode(new Frame.Failed(Frames.SOCKET_SERVER), refusal);
        output.owe(refusal.flip());
        turnAway(first, null);
      } else {
        greeting.heard(first, output);
      }
    } catch (ConnectException e) {
      turnAway(first, e);
    }
  }

  private void turnAway(ByteBuffer first, @Nullable IOException cause) {
    first.position(first.limit());
    input.end(cause);
  }
}
