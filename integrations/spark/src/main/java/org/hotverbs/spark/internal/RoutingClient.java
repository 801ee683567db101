package org.hotverbs.spark.internal;

import com.codahale.metrics.MetricSet;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.spark.network.BlockTransferService;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockPushingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.MergeFinalizerListener;
import org.apache.spark.network.shuffle.MergedBlocksMetaListener;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of the client through which Spark fetches every remote shuffle block. Fetches go
 * to the plug-in, and all other calls to the original.
 */
final class RoutingClient extends BlockStoreClient {
  private final BlockStoreClient original;
  private final Consumer<FetchRequest> fetches;

  RoutingClient(BlockStoreClient original, Consumer<FetchRequest> fetches) {
    this.original = original;
    this.fetches = fetches;
  }

  /**
   * Puts this client into a block manager. Spark has no setting for that, so it sets a final field.
   *
   * @throws ReflectiveOperationException if this Spark or this JDK does not allow it
   */
  void install(Object blockManager) throws ReflectiveOperationException {
    for (Method method : getClass().getMethods()) {
      if (method.getDeclaringClass() == BlockStoreClient.class
          && !Modifier.isStatic(method.getModifiers())) {
        throw new NoSuchMethodException("this Spark's client has a new call, " + method.getName());
      }
    }
    Field field = blockManager.getClass().getDeclaredField("blockStoreClient");
    field.setAccessible(true);
    field.set(blockManager, this);
  }

  @Override
  public void fetchBlocks(
      String host,
      int port,
      String executor,
      String[] ids,
      BlockFetchingListener listener,
      @Nullable DownloadFileManager files) {
    fetches.accept(new FetchRequest(host, port, executor, List.of(ids), listener, files));
  }

  @Override
  public Cause diagnoseCorruption(
      String host,
      int port,
      String executor,
      int shuffle,
      long map,
      int reduce,
      long checksum,
      String algorithm) {
    return original.diagnoseCorruption(
        host, port, executor, shuffle, map, reduce, checksum, algorithm);
  }

  @Override
  public MetricSet shuffleMetrics() {
    return original.shuffleMetrics();
  }

  @Override
  public void setAppAttemptId(String attempt) {
    original.setAppAttemptId(attempt);
  }

  @Override
  public String getAppAttemptId() {
    return original.getAppAttemptId();
  }

  @Override
  public void getHostLocalDirs(
      String host, int port, String[] executors, CompletableFuture<Map<String, String[]>> result) {
    original.getHostLocalDirs(host, port, executors, result);
  }

  @Override
  public void pushBlocks(
      String host, int port, String[] ids, ManagedBuffer[] blocks, BlockPushingListener listener) {
    original.pushBlocks(host, port, ids, blocks, listener);
  }

  @Override
  public void finalizeShuffleMerge(
      String host, int port, int shuffle, int merge, MergeFinalizerListener listener) {
    original.finalizeShuffleMerge(host, port, shuffle, merge, listener);
  }

  @Override
  public void getMergedBlockMeta(
      String host,
      int port,
      int shuffle,
      int merge,
      int reduce,
      MergedBlocksMetaListener listener) {
    original.getMergedBlockMeta(host, port, shuffle, merge, reduce, listener);
  }

  @Override
  public boolean removeShuffleMerge(String host, int port, int shuffle, int merge) {
    return original.removeShuffleMerge(host, port, shuffle, merge);
  }

  @Override
  public void close() throws IOException {
    // The block manager closes its transfer service itself.
    if (!(original instanceof BlockTransferService)) {
      original.close();
    }
  }
}
