package org.hotverbs.channel.internal.socket;

import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.Optional;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.socket.StreamOptions;
import org.jspecify.annotations.Nullable;

/**
 * Shows that a peer is Hotverbs, and on a stream that is not encrypted that it knows the secret. An
 * end that demands this sends a hello first, and the other replies when it reads that. The other
 * may have written bytes of its application by then, so the reply is searched for, by the nonce
 * that it repeats. Used under the stream's lock.
 */
final class Greeting {
  private static final int BYTES = HmacChallenge.BYTES;

  /** What guards an end. The order is that of the wire. */
  private enum Guard {
    NOTHING,
    SECRET,
    ENCRYPTION
  }

  private final boolean isClient;
  private final Guard guard;

  /** Empty if TLS follows, within which the secret is then proven. */
  private final Optional<String> secret;

  private byte[] nonce = new byte[BYTES];
  private byte @Nullable [] peerNonce;

  Greeting(boolean isClient, StreamOptions options) {
    this.isClient = isClient;
    guard =
        options.encrypted()
            ? Guard.ENCRYPTION
            : options.secret() != null ? Guard.SECRET : Guard.NOTHING;
    secret = Optional.ofNullable(guard == Guard.SECRET ? options.secret() : null);
  }

  ByteBuffer hello() {
    nonce = HmacChallenge.nonce();
    return helloOf(isClient).with(1 + BYTES).put((byte) guard.ordinal()).put(nonce).flip();
  }

  /** Takes the peer's hello, if the connection starts with one, and replies if that is due. */
  void heard(ByteBuffer first, StreamOutput output) throws ConnectException {
    if (!helloOf(!isClient).starts(first, 1 + BYTES)) {
      return;
    }
    int peerGuard = first.position(Opening.LENGTH).get();
    boolean hasSecret = peerGuard != Guard.NOTHING.ordinal();
    peerNonce = new byte[BYTES];
    first.get(peerNonce);
    if (hasSecret != (guard != Guard.NOTHING)) {
      throw new ConnectException(
          hasSecret ? "the peer asks for a secret, and none was given" : "the peer has no secret");
    } else if (peerGuard != guard.ordinal()) {
      throw new ConnectException(
          (guard == Guard.ENCRYPTION
                  ? "the peer does not encrypt, and this end does"
                  : "the peer encrypts, and this end does not")
              + "; turn encryption off at both or at neither");
    } else if (isClient || secret.isEmpty()) {
      // A server proves nothing to a stranger, who could test guesses against that.
      output.owe(reply(peerNonce));
    }
  }

  /** Cuts the peer's reply out of what has come, and returns whether it was there. */
  boolean findReply(ByteBuffer held, StreamOutput output) throws ConnectException {
    if (guard != Guard.NOTHING && peerNonce == null && held.hasRemaining()) {
      throw new ConnectException("the peer has no secret, or is not Hotverbs");
    }
    ByteBuffer start = Opening.REPLY.with(BYTES).put(nonce).flip();
    int length = start.remaining() + BYTES;
    for (int at = held.position(); at + length <= held.limit(); at++) {
      if (held.get(at) == -1 && held.slice(at, start.remaining()).equals(start)) {
        byte[] proof = new byte[BYTES];
        held.get(at + start.remaining(), proof);
        if (!MessageDigest.isEqual(proof, proof(!isClient))) {
          throw new ConnectException("the peer does not know the secret");
        } else if (!isClient && secret.isPresent()) {
          output.owe(reply(Objects.requireNonNull(peerNonce)));
        }
        held.put(at, held, at + length, held.limit() - at - length).limit(held.limit() - length);
        return true;
      }
    }
    return false;
  }

  private ByteBuffer reply(byte[] repeated) {
    return Opening.REPLY.with(2 * BYTES).put(repeated).put(proof(isClient)).flip();
  }

  private byte[] proof(boolean ofClient) {
    byte[] other = Objects.requireNonNullElse(peerNonce, new byte[BYTES]);
    return HmacChallenge.proof(
        secret,
        ofClient ? HmacChallenge.Role.CLIENT : HmacChallenge.Role.LISTENER,
        isClient ? other : nonce,
        isClient ? nonce : other,
        new byte[0]);
  }

  private static Opening helloOf(boolean client) {
    return client ? Opening.CLIENT_HELLO : Opening.SERVER_HELLO;
  }
}
