package org.hotverbs.spark.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;

/** Where one block goes as it arrives. */
interface BlockSink {
  /** Takes all that remains in the buffer. */
  void write(ByteBuffer bytes) throws IOException;

  /** Returns the whole block, which the caller releases. */
  ManagedBuffer finish() throws IOException;

  /** Lets go of a block that will not be finished, or whose finishing has failed. */
  void discard();
}
