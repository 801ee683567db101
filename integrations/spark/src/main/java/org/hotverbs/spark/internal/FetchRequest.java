package org.hotverbs.spark.internal;

import java.util.List;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@code fetchBlocks}. Each of its blocks needs exactly one answer, or a task hangs.
 *
 * @param port Spark's own, at the executor or at the external shuffle service
 * @param files null unless the blocks are to go to disk
 */
record FetchRequest(
    String host,
    int port,
    String executor,
    List<String> ids,
    BlockFetchingListener listener,
    @Nullable DownloadFileManager files) {
  FetchRequest from(int first) {
    return new FetchRequest(host, port, executor, ids.subList(first, ids.size()), listener, files);
  }
}
