package org.hotverbs.channel.internal.socket;

import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.tls.Encryption;
import org.hotverbs.channel.internal.tls.Handshake;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.socket.SocketStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs TLS on a stream that has greeted, and then the proofs of the secret within it. The client
 * goes first, since a server must give a stranger nothing to test guesses against. One thread uses
 * it.
 */
final class StreamHandshake {
  private static final int BYTES = HmacChallenge.BYTES;

  private final MovableStream stream;
  private final Optional<String> secret;
  private final Handshake handshake;
  private final ByteBuffer records = ByteBuffer.allocate(2 * Handshake.RECORD_BYTES);
  private final byte[] nonce = HmacChallenge.nonce();

  /**
   * The server's nonce, or the client's nonce and proof; and at the client then the server's proof.
   */
  private final ByteBuffer heard = ByteBuffer.allocate(2 * BYTES);

  private @Nullable EncryptedStream encrypted;
  private byte[] fingerprint = new byte[0];
  private boolean clientHasProven;

  StreamHandshake(MovableStream stream) {
    this.stream = stream;
    secret = Optional.of(Objects.requireNonNull(stream.options().secret()));
    ChannelOptions options = ChannelOptions.builder().secret(secret.get()).build();
    handshake =
        stream.isClient
            ? Handshake.ofClient(options, stream.remote.getHostString())
            : Handshake.ofListener(options);
  }

  /** Goes on with what has come, and returns the stream once the peer has proven the secret. */
  @Nullable SocketStream proceed() throws IOException {
    if (encrypted == null) {
      encrypted = shakeHands();
      if (encrypted == null) {
        return null;
      } else if (!stream.isClient) {
        say(encrypted, ByteBuffer.wrap(nonce));
      }
    }
    int bytes;
    do {
      bytes = encrypted.read(heard);
    } while (bytes > 0 && heard.hasRemaining());
    if (stream.isClient && !clientHasProven && heard.position() >= BYTES) {
      clientHasProven = true;
      say(encrypted, ByteBuffer.allocate(2 * BYTES).put(nonce).put(proof(true)).flip());
    }
    if (heard.hasRemaining()) {
      if (bytes < 0) {
        throw new EOFException("the peer hung up: it does not have the same secret");
      }
      return null;
    } else if (!MessageDigest.isEqual(
        Arrays.copyOfRange(heard.array(), BYTES, 2 * BYTES), proof(!stream.isClient))) {
      throw new ConnectException("the peer does not know the secret");
    } else if (!stream.isClient) {
      say(encrypted, ByteBuffer.wrap(proof(false)));
    }
    return encrypted;
  }

  private @Nullable EncryptedStream shakeHands() throws IOException {
    for (int bytes = 1; bytes > 0; ) {
      bytes = stream.read(records);
      say(stream, handshake.advance(records.flip()));
      Encryption result = handshake.result();
      SSLException failure = handshake.failure();
      if (result != null) {
        fingerprint = result.fingerprint();
        return new EncryptedStream(stream, result, records);
      } else if (failure != null || bytes < 0) {
        throw Objects.requireNonNullElseGet(
            failure, () -> new EOFException("the peer hung up in the TLS handshake"));
      }
      records.compact();
    }
    return null;
  }

  private byte[] proof(boolean ofClient) {
    byte[] other = Arrays.copyOf(heard.array(), BYTES);
    return HmacChallenge.proof(
        secret,
        ofClient ? HmacChallenge.Role.CLIENT : HmacChallenge.Role.LISTENER,
        stream.isClient ? other : nonce,
        stream.isClient ? nonce : other,
        fingerprint);
  }

  /**
   * The whole handshake is under 2 KiB, and the smallest send buffer that Linux allows holds more.
   */
  private static void say(SocketStream on, ByteBuffer bytes) throws IOException {
    if (bytes.hasRemaining() && on.write(bytes) >= 0 && bytes.hasRemaining()) {
      throw new SocketException("the socket has no room for the TLS handshake");
    }
  }
}
