package org.hotverbs.spark.jobs;

import java.io.Serializable;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.util.CollectionAccumulator;
import scala.Tuple2;

/**
 * Has one executor fetch another's shuffle blocks, in turn through the plug-in and through Spark's
 * own client. It needs two executors of one core each, and {@code spark.shuffle.compress=false}.
 */
final class FetchRace {
  /** Where the one map task has left its blocks. */
  private record Output(String host, int port, String executor, long pid, long map)
      implements Serializable {}

  // Spark's defaults: a task has 48 MiB under way, in requests of a fifth of that.
  private static final int BYTES_UNDER_WAY = 48 << 20;
  private static final int REQUEST_BYTES = BYTES_UNDER_WAY / 5;

  private static final int MAX_BLOCKS = 2048;
  private static final int OUTPUT_BYTES = 128 << 20;
  private static final int MAX_WARM_UP_SLICES = 20;
  private static final Duration MEASURED = Duration.ofSeconds(2);

  private final Output output;
  private final List<String> ids;
  private final int blockBytes;

  private FetchRace(Output output, int shuffle, int blocks, int blockBytes) {
    this.output = output;
    this.blockBytes = blockBytes;
    ids =
        IntStream.range(0, blocks)
            .mapToObj(reduce -> "shuffle_" + shuffle + "_" + output.map + "_" + reduce)
            .toList();
  }

  /** Returns MB/s and both executors' CPU nanoseconds for a KiB: the plug-in's, then Spark's. */
  static String run(JavaSparkContext spark, int blockBytes) {
    int blocks = Math.min(MAX_BLOCKS, OUTPUT_BYTES / blockBytes);
    CollectionAccumulator<Output> written = spark.sc().collectionAccumulator();
    JavaPairRDD<Integer, byte[]> shuffled =
        spark
            .parallelize(List.of(0), 1)
            .flatMapToPair(
                only -> {
                  written.add(here());
                  return IntStream.range(0, blocks)
                      .mapToObj(reduce -> new Tuple2<>(reduce, new byte[blockBytes]))
                      .iterator();
                })
            .partitionBy(new HashPartitioner(blocks));
    shuffled.keys().first();
    Output output = written.value().get(0);
    int shuffle = shuffleOf(shuffled);
    // Two idle executors get one task each.
    List<String> results =
        spark
            .parallelize(List.of(0, 1), 2)
            .filter(task -> !SparkEnv.get().executorId().equals(output.executor))
            .map(task -> new FetchRace(output, shuffle, blocks, blockBytes).race())
            .collect();
    shuffled.keys().first(); // Keeps the shuffle's files from being cleaned up until now.
    return results.get(0);
  }

  private static int shuffleOf(JavaPairRDD<?, ?> shuffled) {
    Object rdd = shuffled.rdd();
    try {
      // The list's type differs between Scala's versions, so it cannot be named here.
      Object dependencies = rdd.getClass().getMethod("dependencies").invoke(rdd);
      Object first = dependencies.getClass().getMethod("head").invoke(dependencies);
      return ((ShuffleDependency<?, ?, ?>) first).shuffleId();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot find the shuffle's number", e);
    }
  }

  private static Output here() {
    BlockManagerId id = SparkEnv.get().blockManager().blockManagerId();
    long map = TaskContext.get().taskAttemptId();
    return new Output(id.host(), id.port(), id.executorId(), ProcessHandle.current().pid(), map);
  }

  private String race() throws InterruptedException {
    BlockManager manager = SparkEnv.get().blockManager();
    StringBuilder figures = new StringBuilder();
    for (BlockStoreClient client :
        List.of(manager.blockStoreClient(), manager.blockTransferService())) {
      warmUp(client);
      long cpuBefore = cpuNanos();
      long start = System.nanoTime();
      long bytes = fetchFor(client, MEASURED);
      double seconds = (System.nanoTime() - start) / 1e9;
      double cpu = (double) (cpuNanos() - cpuBefore);
      figures.append(
          String.format(Locale.ROOT, "%f %f ", bytes / seconds / (1 << 20), cpu * 1024 / bytes));
    }
    return figures.toString().strip();
  }

  /** Goes on until the JIT compiler, which takes half of two cores, has been idle for a while. */
  private void warmUp(BlockStoreClient client) throws InterruptedException {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    for (int slice = 0; slice < MAX_WARM_UP_SLICES; slice++) {
      long before = compiler.getTotalCompilationTime();
      fetchFor(client, MEASURED);
      if (compiler.getTotalCompilationTime() - before < MEASURED.toMillis() / 20) {
        return;
      }
    }
  }

  private long fetchFor(BlockStoreClient client, Duration time) throws InterruptedException {
    int inRequest = Math.min(ids.size(), Math.max(1, REQUEST_BYTES / blockBytes));
    int mostUnderWay = Math.max(inRequest, BYTES_UNDER_WAY / blockBytes);
    Results results = new Results();
    long end = System.nanoTime() + time.toNanos();
    long bytes = 0;
    for (int next = 0, underWay = 0; ; underWay--) {
      while (underWay + inRequest <= mostUnderWay && System.nanoTime() < end) {
        next = next + inRequest > ids.size() ? 0 : next;
        String[] request = ids.subList(next, next += inRequest).toArray(String[]::new);
        client.fetchBlocks(output.host, output.port, output.executor, request, results, null);
        underWay += inRequest;
      }
      if (underWay == 0) {
        return bytes;
      }
      bytes += results.take(blockBytes);
    }
  }

  private long cpuNanos() {
    return List.of(ProcessHandle.current(), ProcessHandle.of(output.pid).orElseThrow()).stream()
        .mapToLong(process -> process.info().totalCpuDuration().orElseThrow().toNanos())
        .sum();
  }

  /** Hands blocks to the task's thread, as Spark's reader does. */
  private static final class Results implements BlockFetchingListener {
    private final BlockingQueue<Object> queue = new LinkedBlockingQueue<>();

    @Override
    public void onBlockFetchSuccess(String id, ManagedBuffer block) {
      queue.add(block.retain());
    }

    @Override
    public void onBlockFetchFailure(String id, Throwable failure) {
      queue.add(failure);
    }

    long take(int leastBytes) throws InterruptedException {
      Object next = queue.take();
      if (!(next instanceof ManagedBuffer block) || block.size() < leastBytes) {
        throw new IllegalStateException("a block did not arrive whole: " + next);
      }
      long bytes = block.size();
      block.release();
      return bytes;
    }
  }
}
