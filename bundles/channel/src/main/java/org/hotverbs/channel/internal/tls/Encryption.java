package org.hotverbs.channel.internal.tls;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A connection's TLS after its handshake. One thread uses it at a time. */
public final class Encryption {
  /** The most that one record carries, and what sealing adds to that at most. */
  public static final int MAX_PLAIN_BYTES = 16 << 10;

  public static final int OVERHEAD_BYTES = 64;

  private final SSLEngine engine;
  private final byte[] fingerprint;
  private final @Nullable Identity peer;

  Encryption(SSLEngine engine, byte[] fingerprint, @Nullable Identity peer) {
    this.engine = engine;
    this.fingerprint = fingerprint;
    this.peer = peer;
  }

  /**
   * Returns the fingerprint of the listener's certificate. A proof that covers it is of no use to
   * somebody in the middle, who has shown another.
   */
  public byte[] fingerprint() {
    return fingerprint.clone();
  }

  /** Returns null unless the peer's certificate has been checked. */
  public @Nullable Identity peer() {
    return peer;
  }

  /** Returns whether TLS has something of its own to send, as when it renews its keys. */
  public boolean owesRecord() {
    return engine.getHandshakeStatus() == SSLEngineResult.HandshakeStatus.NEED_WRAP;
  }

  /** Adds one record to a buffer that has room for {@link Handshake#RECORD_BYTES}. */
  public void seal(ByteBuffer[] plain, int first, int count, ByteBuffer into) throws SSLException {
    SSLEngineResult result = engine.wrap(plain, first, count, into);
    if (result.getStatus() != SSLEngineResult.Status.OK) {
      throw new SSLException("TLS takes no more: " + result.getStatus());
    }
  }

  /**
   * Opens the next record into buffers that have room for one, or returns false if it has not come
   * whole. Nothing reaches them before the record's tag has been checked.
   *
   * @throws EOFException if the peer has ended TLS
   */
  public boolean open(ByteBuffer records, ByteBuffer[] into, int first, int count)
      throws IOException {
    if (!records.hasRemaining()) {
      return false;
    }
    SSLEngineResult.Status status = engine.unwrap(records, into, first, count).getStatus();
    for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
      task.run();
    }
    return switch (status) {
      case OK -> true;
      case BUFFER_UNDERFLOW -> false;
      case CLOSED -> throw new EOFException("the peer hung up");
      case BUFFER_OVERFLOW -> throw new SSLException("a TLS record is too long");
    };
  }
}
