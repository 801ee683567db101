package org.hotverbs.spark.internal;

import org.hotverbs.channel.Channel;

/**
 * What crosses a channel between two executors. Numbers are big-endian.
 *
 * <p>A request is one message: the server's {@linkplain ServerAddress#token() token}, and then
 * {@link ShuffleBlock}s. The answers follow each other in the order of the requests, cut into
 * messages that are called pieces. An answer is a 64-bit length and the block's bytes, or else
 * {@link #FAILED}, a 16-bit length and a reason in UTF-8. Only a block's bytes are ever cut.
 */
final class Wire {
  /** The driver admits only executors that speak its version. */
  static final String VERSION = "1";

  static final int MAX_REQUEST_BYTES = Channel.MAX_EAGER_BYTES;
  static final int MAX_REQUEST_BLOCKS = (MAX_REQUEST_BYTES - Long.BYTES) / ShuffleBlock.BYTES;
  static final int MAX_PIECE_BYTES = 256 << 10;

  static final long FAILED = -1;
  static final int MAX_REASON_BYTES = 500;
  static final int MAX_HEADER_BYTES = Long.BYTES + Short.BYTES + MAX_REASON_BYTES;

  private Wire() {}
}
