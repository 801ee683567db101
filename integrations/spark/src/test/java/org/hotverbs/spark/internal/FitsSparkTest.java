package org.hotverbs.spark.internal;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.codahale.metrics.MetricRegistry;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import org.apache.spark.SparkConf;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The plug-in must leave a job as it would be without it. */
class FitsSparkTest {
  /**
   * As in a Spark that is too old, all that the plug-in asks for beyond the settings is missing.
   */
  private static PluginContext olderSpark(SparkConf conf) {
    return (PluginContext)
        Proxy.newProxyInstance(
            PluginContext.class.getClassLoader(),
            new Class<?>[] {PluginContext.class},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "conf" -> conf;
                  case "executorID" -> "1";
                  default -> throw new NoSuchMethodError(method.getName());
                });
  }

  @Test
  void onAnOlderSparkTheDriverStandsDownAndTellsItsExecutors() {
    PluginContext context = olderSpark(Cluster.conf());
    Map<String, String> told = new ShuffleDriver().init(null, context);
    assertTrue(told.get(ShuffleDriver.STOOD_DOWN).contains("made for Spark 3.5 and 4"));

    ShuffleExecutor executor = new ShuffleExecutor();
    executor.init(context, told);
    executor.onTaskSucceeded();
    executor.shutdown();

    PluginContext strict = olderSpark(Cluster.conf("fallback", "false"));
    assertThrows(IllegalStateException.class, () -> new ShuffleDriver().init(null, strict));
  }

  @ParameterizedTest
  @CsvSource({"true, false, true", "false, true, true", "false, false, false"})
  void blocksLieWhereSparksOwnClientWouldPutThem(String shared, String direct, boolean expected) {
    Map<String, String> settings =
        Map.of(
            "spark.network.sharedByteBufAllocators.enabled",
            shared,
            "spark.shuffle.io.preferDirectBufs",
            direct);
    var block =
        ShuffleExecutor.allocatorOf(new TransportConf("shuffle", new MapConfigProvider(settings)))
            .buffer(1);
    assertEquals(expected, block.isDirect());
    block.release();
  }

  @Test
  void aHostThatDoesNotAnswerHoldsUpOnlyItsOwnHandOvers() {
    CountDownLatch answers = new CountDownLatch(1);
    Queue<String> fetched = new ConcurrentLinkedQueue<>();
    BlockStoreClient spark =
        new BlockStoreClient() {
          @Override
          public void fetchBlocks(
              String host,
              int port,
              String executor,
              String[] ids,
              BlockFetchingListener listener,
              DownloadFileManager files) {
            if (executor.equals("silent")) {
              ClusterTestBase.pass(answers);
            }
            fetched.add(executor);
          }

          @Override
          public void close() {}
        };
    StockClient fallback =
        new StockClient(
            spark,
            ShuffleSettings.of(Cluster.conf("threads", "1")),
            new ShuffleMetrics(new MetricRegistry()));

    for (int i = 0; i <= 100; i++) {
      fallback.fetchLater(
          new FetchRequest(
              "127.0.0.1",
              1,
              i < 100 ? "silent" : "well",
              List.of("block"),
              new Task(null, List.of()),
              null),
          "a test");
    }
    await().until(() -> fetched.contains("well"));
    answers.countDown();
    await().until(() -> fetched.size() == 101);
  }
}
