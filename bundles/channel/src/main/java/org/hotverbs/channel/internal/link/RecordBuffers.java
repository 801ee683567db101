package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.tls.Handshake;
import org.hotverbs.channel.internal.wire.Frames;

/**
 * What the encrypted sessions of a domain share. They are on the heap, where the JDK's ciphers are
 * quickest. Used under the domain's lock.
 */
final class RecordBuffers {
  final ByteBuffer sealedIn = ByteBuffer.allocate(Sockets.BUFFER_BYTES + Handshake.RECORD_BYTES);

  /** Holds the start of a frame, and one more record. */
  final ByteBuffer plainIn =
      ByteBuffer.allocate(Frames.MAX_PACKET_BYTES + 2 * Handshake.RECORD_BYTES);

  final ByteBuffer sealedOut =
      ByteBuffer.allocate(Sockets.BUFFER_BYTES + 2 * Handshake.RECORD_BYTES);

  // A message's own memory, and one of the domain's buffers.
  final ByteBuffer[] targets = {plainIn, plainIn};
  final ByteBuffer[] sources = {sealedOut, sealedOut};
}
