package org.hotverbs.spark.internal;

import java.nio.ByteBuffer;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;

/**
 * The name of a shuffle block, or of a run of them. A request can name nothing else, so cached and
 * broadcast blocks cannot be asked for.
 *
 * @param endReduce the end of a run, or {@link #SINGLE}
 */
record ShuffleBlock(int shuffle, long map, int reduce, int endReduce) {
  static final int SINGLE = -1;
  static final int BYTES = 3 * Integer.BYTES + Long.BYTES;

  /** Returns null for any other kind of block, such as a chunk of a push-based shuffle. */
  static @Nullable ShuffleBlock parse(String id) {
    // Spark's own parser tries a dozen regular expressions on each name.
    String[] parts = id.split("_", -1);
    if (!parts[0].equals("shuffle") || parts.length < 4 || parts.length > 5) {
      return null;
    }
    try {
      return new ShuffleBlock(
          Integer.parseInt(parts[1]),
          Long.parseLong(parts[2]),
          Integer.parseInt(parts[3]),
          parts.length == 5 ? Integer.parseInt(parts[4]) : SINGLE);
    } catch (NumberFormatException dataOrIndexFile) {
      return null;
    }
  }

  static ShuffleBlock read(ByteBuffer from) {
    return new ShuffleBlock(from.getInt(), from.getLong(), from.getInt(), from.getInt());
  }

  void write(ByteBuffer into) {
    into.putInt(shuffle).putLong(map).putInt(reduce).putInt(endReduce);
  }

  BlockId id() {
    return endReduce == SINGLE
        ? new ShuffleBlockId(shuffle, map, reduce)
        : new ShuffleBlockBatchId(shuffle, map, reduce, endReduce);
  }
}
