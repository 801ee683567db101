package org.hotverbs.spark.internal;

import com.codahale.metrics.MetricRegistry;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;

/** Executors in one JVM, with real channels and files, and a stand-in for Spark's own client. */
final class Cluster implements AutoCloseable {
  static final TransportConf TRANSPORT = new TransportConf("shuffle", MapConfigProvider.EMPTY);

  /** The blocks that Spark's client was asked for, which it always has. */
  final Queue<String> overTcp = new ConcurrentLinkedQueue<>();

  final Map<String, ManagedBuffer> blocks = new ConcurrentHashMap<>();
  final Map<String, ServerAddress> addresses = new ConcurrentHashMap<>();
  final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
  volatile Function<String, Optional<ServerAddress>> directory =
      id -> Optional.ofNullable(addresses.get(id));
  volatile Function<String, ManagedBuffer> store = this::find;
  String secret = "a secret of the application";
  String devices = "soft0=127.0.0.1:0";

  private final Path folder;
  private final Random random = new Random(15);
  private final List<Executor> executors = new ArrayList<>();
  private int maps;

  Cluster(Path folder) {
    this.folder = folder;
  }

  /** Settings are names and values in turn, without the prefix. */
  static SparkConf conf(String... settings) {
    SparkConf conf = new SparkConf(false);
    for (int i = 0; i < settings.length; i += 2) {
      String name = settings[i];
      conf.set(name.startsWith("spark.") ? name : ShuffleSettings.PREFIX + name, settings[i + 1]);
    }
    return conf;
  }

  Executor start(String id, String... settings) {
    Executor executor = new Executor(ShuffleSettings.of(conf(settings)));
    executors.add(executor);
    addresses.put(id, executor.transport.address);
    return executor;
  }

  /** Writes one map task's file of random blocks, and returns their ids. */
  List<String> write(int... lengths) {
    try {
      Path file = Files.createTempFile(folder, "shuffle", ".data");
      byte[] bytes = new byte[IntStream.of(lengths).sum()];
      random.nextBytes(bytes);
      Files.write(file, bytes);
      List<String> ids = new ArrayList<>();
      int map = maps++;
      for (int i = 0, offset = 0; i < lengths.length; offset += lengths[i++]) {
        ids.add("shuffle_0_" + map + "_" + i);
        blocks.put(
            ids.get(i), new FileSegmentManagedBuffer(TRANSPORT, file.toFile(), offset, lengths[i]));
      }
      return ids;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  ManagedBuffer find(String id) {
    return Optional.ofNullable(blocks.get(id)).orElseThrow();
  }

  @Override
  public void close() {
    executors.forEach(Executor::close);
  }

  final class Executor implements AutoCloseable {
    final ShuffleMetrics metrics = new ShuffleMetrics(new MetricRegistry());
    final DeviceManager manager =
        DeviceManager.open(Settings.of(Map.of(Settings.SOFTWARE_DEVICES, devices)));
    final ShuffleTransport transport;
    private boolean closed;

    private Executor(ShuffleSettings settings) {
      try {
        transport =
            new ShuffleTransport(
                manager,
                settings,
                new ShuffleTransport.Spark(
                    InetAddress.getLoopbackAddress(),
                    secret,
                    id -> directory.apply(id),
                    id -> store.apply(id.name()),
                    new BlockSinks(allocator, TRANSPORT),
                    new StockClient(new SparksClient(), settings, metrics),
                    metrics));
      } catch (RuntimeException e) {
        manager.close();
        throw e;
      }
    }

    Task fetch(String from, List<String> ids) {
      return fetch(from, new Task(Cluster.this, ids), null);
    }

    Task fetch(String from, Task task, DownloadFileManager files) {
      transport.client.fetch(new FetchRequest("127.0.0.1", 7077, from, task.ids, task, files));
      return task;
    }

    @Override
    public void close() {
      if (!closed) {
        closed = true;
        transport.close();
      }
    }
  }

  private final class SparksClient extends BlockStoreClient {
    @Override
    public void fetchBlocks(
        String host,
        int port,
        String executor,
        String[] ids,
        BlockFetchingListener listener,
        DownloadFileManager files) {
      for (String id : ids) {
        overTcp.add(id);
        listener.onBlockFetchSuccess(id, find(id));
      }
    }

    @Override
    public void close() {}
  }
}
