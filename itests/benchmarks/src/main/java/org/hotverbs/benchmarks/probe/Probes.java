package org.hotverbs.benchmarks.probe;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.spi.Driver;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;

/**
 * The Gogo commands {@code probe:*}. They print each figure as a line: {@code sample NAME VALUE}.
 */
@SuppressWarnings("SystemOut")
public final class Probes implements BundleActivator {
  private static final int BATCH = 32;
  private static final long CLEANER_NANOS = 100_000_000;
  private static final int[] DEVICE_COUNTS = {16, 160};

  private @Nullable BundleContext bundle;

  public Probes() {}

  @Override
  public void start(BundleContext context) {
    bundle = context;
    context.registerService(
        Object.class,
        this,
        FrameworkUtil.asDictionary(
            Map.of(
                "osgi.command.scope",
                "probe",
                "osgi.command.function",
                new String[] {"binding", "scaling", "memory"})));
  }

  @Override
  public void stop(BundleContext context) {}

  /** Measures what the Java stack adds to the stand-in. */
  public void binding() throws IOException, InvalidSyntaxException {
    RdmaDevice device = nullDevices().plugIn(1).get(0);
    ExecutorService thread = Executors.newSingleThreadExecutor();
    try (PostAndPoll single = new PostAndPoll(device, 1, 1);
        PostAndPoll batched = new PostAndPoll(device, 1, BATCH);
        PostAndPoll other =
            CompletableFuture.supplyAsync(() -> new PostAndPoll(device, 1, 1), thread).join();
        BareDriver bare = new BareDriver(driver(device.driver()), device.info())) {
      print(
          "single batch bare.single empty bare.empty",
          Stopwatch.time(single, batched, bare, single::pollEmpty, bare::pollEmpty));
      print(
          "threads.1 threads.2", Stopwatch.time(single, Stopwatch.together(single, other, thread)));
    } finally {
      thread.shutdown();
    }
  }

  /**
   * Times a request among 100 and 1,000 queue pairs and 16 and 160 devices, and a scan of those.
   */
  public void scaling() throws IOException {
    NullDevices devices = nullDevices();
    timeQueuePairs("standIn", devices.plugIn(1).get(0));
    List<PostAndPoll> loads = new ArrayList<>();
    for (int count : DEVICE_COUNTS) {
      devices
          .plugIn(count)
          .subList(loads.size(), count)
          .forEach(device -> loads.add(new PostAndPoll(device, 1, 1)));
      Load scan =
          unused -> {
            devices.manager().rescan();
            return 1;
          };
      print("devices.scan." + count, Stopwatch.time(scan)[0] / 1e6);
    }
    print(
        "devices.request.16 devices.request.160",
        Stopwatch.time(Stopwatch.inTurn(loads.subList(0, 16)), Stopwatch.inTurn(loads)));
    loads.forEach(PostAndPoll::close);
    timeQueuePairs("soft", manager().device("soft0"));
  }

  private static void timeQueuePairs(String kind, RdmaDevice device) {
    try (PostAndPoll few = new PostAndPoll(device, 100, 1);
        PostAndPoll many = new PostAndPoll(device, 1000, 1)) {
      print(kind + ".request.100 " + kind + ".request.1000", Stopwatch.time(few, many));
    }
  }

  /**
   * Weighs the same. It needs {@code -Xint}, since the compiler's own use of C's heap would drown
   * the rest.
   */
  public void memory() throws IOException {
    NullDevices devices = nullDevices();
    weighQueuePairs("standIn", devices.plugIn(1).get(0));
    weighQueuePairs("soft", manager().device("soft0"));
    List<PostAndPoll> loads = new ArrayList<>();
    long before = bytesInUse();
    for (int count : DEVICE_COUNTS) {
      devices
          .plugIn(1 + count)
          .subList(1 + loads.size(), 1 + count)
          .forEach(device -> loads.add(new PostAndPoll(device, 1, 1)));
      print("devices.memory." + count, (bytesInUse() - before) / 1024.0);
    }
    loads.forEach(PostAndPoll::close);
  }

  private static void weighQueuePairs(String kind, RdmaDevice device) {
    new PostAndPoll(device, 1, 1).close(); // Loads the classes.
    for (int count : new int[] {100, 1000}) {
      long before = bytesInUse();
      PostAndPoll open = new PostAndPoll(device, count, 1);
      print(kind + ".memory." + count, (bytesInUse() - before) / 1024.0);
      open.close();
    }
  }

  /**
   * Returns the bytes in use on the Java heap and on C's, once cleaners have nothing left to free.
   */
  private static long bytesInUse() {
    long least = Long.MAX_VALUE;
    for (long now = weigh(); now < least; now = weigh()) {
      least = now;
      LockSupport.parkNanos(CLEANER_NANOS);
    }
    return least;
  }

  private static long weigh() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
        + SharedLibrary.load("libibverbs.so.1").function("stand_in_malloc_bytes").call();
  }

  private static void print(String names, double... values) {
    String[] each = names.split(" ", -1);
    for (int i = 0; i < each.length; i++) {
      System.out.println("sample " + each[i] + " " + values[i]);
    }
  }

  private NullDevices nullDevices() {
    return new NullDevices(manager(), Path.of(context().getProperty(Settings.SYSFS)));
  }

  private DeviceManager manager() {
    return context().getService(context().getServiceReference(DeviceManager.class));
  }

  private Driver driver(String name) throws InvalidSyntaxException {
    return context().getServiceReferences(Driver.class, null).stream()
        .map(context()::getService)
        .filter(driver -> driver.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  private BundleContext context() {
    return Objects.requireNonNull(bundle);
  }
}
