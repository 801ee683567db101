package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import io.netty.buffer.PooledByteBufAllocator;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.storage.BlockManager;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;

/**
 * An executor's half. It hooks into Spark at once, and starts Hotverbs while the first tasks run.
 */
public final class ShuffleExecutor implements ExecutorPlugin {
  /** Starting may take this many connect timeouts. */
  private static final int START_PATIENCE = 3;

  private final CompletableFuture<ShuffleTransport> transport = new CompletableFuture<>();
  private volatile @Nullable Runnable afterTask;

  public ShuffleExecutor() {}

  static String misfit(Throwable failure) {
    return "it does not fit this Spark or JDK ("
        + failure
        + "); it is made for Spark 3.5 and 4, and from JDK 26 on may need --enable-final-field-mutation=ALL-UNNAMED";
  }

  /** Says why the shuffle stays on TCP, or throws if that is forbidden. */
  static void standDown(ShuffleSettings settings, String cause) {
    if (!settings.fallback()) {
      throw new IllegalStateException(
          "spark.hotverbs.fallback is false, and Hotverbs cannot carry the shuffle: " + cause);
    }
    LOG.warn("Hotverbs stands down, and the shuffle stays on TCP: {}", cause);
  }

  @Override
  public void init(PluginContext context, Map<String, String> fromDriver) {
    if (context.executorID().equals("driver")) {
      LOG.info("Hotverbs has nothing to carry in local mode");
      return;
    }
    ShuffleSettings settings = ShuffleSettings.of(context.conf());
    String misfit = fromDriver.get(ShuffleDriver.STOOD_DOWN);
    if (misfit != null) {
      standDown(settings, misfit);
      return;
    }
    DriverLink driver = new DriverLink(context);
    try {
      hookIn(context, settings, driver);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      String cause = misfit(e);
      transport.completeExceptionally(new Obstacle(cause));
      driver.stoodDown(cause);
      standDown(settings, cause);
    }
  }

  @Override
  public void onTaskSucceeded() {
    if (afterTask != null) {
      // Others may ask for the task's output as soon as this returns, so they must find the server.
      awaitStart();
    }
    onTaskEnd();
  }

  @Override
  public void onTaskFailed(TaskFailedReason reason) {
    onTaskEnd();
  }

  @Override
  public void shutdown() {
    if (!transport.cancel(false) && !transport.isCompletedExceptionally()) {
      transport.join().close();
    }
  }

  private void onTaskEnd() {
    Runnable report = afterTask;
    if (report != null) {
      report.run();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void hookIn(PluginContext context, ShuffleSettings settings, DriverLink driver)
      throws ReflectiveOperationException {
    BlockManager blocks = SparkEnv.get().blockManager();
    ShuffleMetrics metrics = new ShuffleMetrics(context.metricRegistry());
    StockClient fallback = new StockClient(blocks.blockStoreClient(), settings, metrics);
    new RoutingClient(blocks.blockStoreClient(), request -> route(request, fallback))
        .install(blocks);
    afterTask = () -> driver.report(metrics);
    transport
        .orTimeout(START_PATIENCE * settings.connectTimeout().toNanos(), TimeUnit.NANOSECONDS)
        .whenComplete((started, failure) -> tellOfStart(started, failure, settings, driver));
    Pools.thread("start", () -> start(context, settings, driver, fallback, metrics)).start();
  }

  private void start(
      PluginContext context,
      ShuffleSettings settings,
      DriverLink driver,
      StockClient fallback,
      ShuffleMetrics metrics) {
    AutoCloseable opened = null;
    try {

      ShuffleTransport.Spark spark = describeSpark(context, driver, fallback, metrics);
      Rdma rdma = Rdma.open();
      opened = rdma;
      ShuffleTransport started = new ShuffleTransport(rdma, settings, spark);
      opened = started;
      driver.register(started.address);
      if (transport.complete(started)) {
        opened = null;
      }
    } catch (Throwable e) {
      transport.completeExceptionally(e);
    }
    closeUnused(opened);
  }

  private static ShuffleTransport.Spark describeSpark(
      PluginContext context, DriverLink driver, StockClient fallback, ShuffleMetrics metrics)
      throws UnknownHostException {
    SparkEnv environment = SparkEnv.get();
    // The driver's secret crosses Spark's connections, perhaps in the clear. Spark's own never
    // does.
    SecurityManager security = environment.securityManager();
    String secret =
        driver.join() + (security.isAuthenticationEnabled() ? security.getSecretKey() : "");
    TransportConf conf =
        new TransportConf(
            "shuffle",
            new MapConfigProvider(
                Stream.of(context.conf().getAll())
                    .collect(Collectors.toMap(pair -> pair._1(), pair -> pair._2()))));
    return new ShuffleTransport.Spark(
        InetAddress.getByName(environment.blockManager().blockManagerId().host()),
        secret,
        driver::find,
        environment.blockManager()::getLocalBlockData,
        new BlockSinks(allocatorOf(conf), conf),
        fallback,
        metrics);
  }

  /** Chooses as Spark's own client does. */
  static PooledByteBufAllocator allocatorOf(TransportConf conf) {
    return conf.sharedByteBufAllocators()
        ? NettyUtils.getSharedPooledByteBufAllocator(
            conf.preferDirectBufsForSharedByteBufAllocators(), false)
        : NettyUtils.createPooledByteBufAllocator(
            conf.preferDirectBufs(), false, conf.clientThreads());
  }

  private void tellOfStart(
      @Nullable ShuffleTransport started,
      @Nullable Throwable failure,
      ShuffleSettings settings,
      DriverLink driver) {
    if (started != null) {
      LOG.info("Hotverbs serves shuffle blocks on port {}", started.address.port());
    } else if (failure != null && !transport.isCancelled()) {
      String cause = Log.describe(failure);
      driver.stoodDown(cause);
      LOG.warn(
          "Hotverbs stands down, and {}: {}",
          settings.fallback() ? "the shuffle stays on TCP" : "fetches will fail",
          cause);
    }
  }

  private void route(FetchRequest request, StockClient fallback) {
    String obstacle = awaitStart();
    if (obstacle == null) {
      transport.join().client.fetch(request);
    } else {
      fallback.fetch(request, obstacle);
    }
  }

  /** Returns why Hotverbs does not run, or null once it does. */
  private @Nullable String awaitStart() {
    try {
      transport.get();
      return null;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return "the task was killed";
    } catch (ExecutionException | CancellationException e) {
      return Log.describe(e);
    }
  }

  private static void closeUnused(@Nullable AutoCloseable opened) {
    try {
      if (opened != null) {
        opened.close();
      }
    } catch (Exception e) {
      LOG.debug("cannot close what had been started", e);
    }
  }
}
