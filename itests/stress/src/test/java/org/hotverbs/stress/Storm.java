package org.hotverbs.stress;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * One run of the property test: applications, an operator, a sleeper and a thread that changes a
 * batch under the others' posts. The seed fixes each thread's dice, but not how threads interleave.
 */
final class Storm {
  private static final int APPLICATIONS = 3;
  private static final int STEPS = 6000;
  private static final int STEPS_BETWEEN_OPERATIONS = 400;
  private static final String DRIVER = "soft";

  // An address of its own, so that what is sent to a removed device's port reaches nobody else.
  private static final String ADDRESS = "127.84.0.1";

  /** A poll or a wait. */
  interface Take {
    int into(Completions batch) throws InterruptedException;
  }

  final Model model = new Model();
  final Shelf<Site> sites = new Shelf<>();
  final Shelf<Link> links = new Shelf<>();
  final SendBatch changing = new SendBatch();
  final DeviceManager manager;
  private final Random seeds;
  private final UnaryOperator<List<Done>> fault;
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final Semaphore stepsMade = new Semaphore(0);
  private volatile boolean over;

  private Storm(DeviceManager manager, long seed, UnaryOperator<List<Done>> fault) {
    this.manager = manager;
    this.seeds = new Random(seed);
    this.fault = fault;
  }

  /** Runs and verifies; {@code fault} may tamper with each batch of completions. */
  static Model run(long seed, Path emptySysfs, UnaryOperator<List<Done>> fault)
      throws InterruptedException {
    Settings settings =
        Settings.of(
            Map.of(
                Settings.SYSFS,
                emptySysfs.toString(),
                Settings.SOFTWARE_DEVICES,
                "soft0=" + ADDRESS + ":0,soft1=" + ADDRESS + ":0"));
    try (DeviceManager manager = DeviceManager.open(settings, List.of(new SoftDriver()))) {
      Storm storm = new Storm(manager, seed, fault);
      storm.rage();
      storm.model.verify();
      return storm.model;
    }
  }

  static String device(Random random) {
    return "soft" + random.nextInt(2);
  }

  int take(Completions batch, Take call) throws InterruptedException {
    long start = model.next();
    int count = call.into(batch);
    assertEquals(batch.size(), count);
    model.polled(
        start, fault.apply(IntStream.range(0, count).mapToObj(i -> Done.of(batch, i)).toList()));
    return count;
  }

  private void rage() throws InterruptedException {
    Application first = new Application(this, new Random(seeds.nextLong()));
    first.openSite();
    first.connect();
    List<Thread> applications =
        Stream.generate(() -> start("application", this::runApplication))
            .limit(APPLICATIONS)
            .toList();
    List<Thread> meddlers =
        List.of(
            start("operator", untilOver(this::operate)),
            start("changer", untilOver(this::changeBatch)));
    Thread sleeper = start("sleeper", untilOver(this::sleep));
    try {
      join(applications);
    } finally {
      over = true;
      stepsMade.release(STEPS_BETWEEN_OPERATIONS);
    }
    join(meddlers);
    for (Site site : sites.all()) {
      windDown(site);
    }
    join(List.of(sleeper));
    await("the last task of each closed queue")
        .pollDelay(Duration.ZERO)
        .atMost(End.PATIENCE)
        .until(
            () ->
                sites.all().stream()
                    .flatMap(site -> site.sinks.all().stream())
                    .allMatch(Site.Sink::owesNoTask));
    if (!failures.isEmpty()) {
      throw new AssertionError("a thread failed: " + failures.peek(), failures.peek());
    }
    assertEquals(List.of(), manager.resources());
  }

  private void runApplication(Random random) throws Throwable {
    Application application = new Application(this, random);
    for (int step = 0; step < STEPS; step++) {
      allowingRefusals(application::step);
      stepsMade.release();
    }
  }

  private void operate(Random random) throws InterruptedException {
    stepsMade.acquire(STEPS_BETWEEN_OPERATIONS);
    String device = device(random);
    switch (random.nextInt(12)) {
      case 0 -> {
        manager.unbind(device);
        manager.bind(device, DRIVER);
      }
      case 1 -> {
        manager.remove(device);
        manager.add(device, new InetSocketAddress(ADDRESS, 0));
      }
      case 2 -> {
        manager.rescan();
        manager.resources();
        manager.counters(device, 1);
      }
      default -> manager.swap(device, DRIVER);
    }
  }

  private void changeBatch(Random random) {
    Link link = links.pick(random, 4);
    MemoryRegion memory = link.near().site().regions.pick(random, 1);
    for (int round = 0; round < 100; round++) {
      changing.clear();
      for (int left = random.nextInt(10); left > 0; left--) {
        int offset = random.nextInt(Site.MEMORY_BYTES - Long.BYTES);
        switch (random.nextInt(3)) {
          case 0 ->
              changing.write(
                  Model.UNTRACKED,
                  memory,
                  offset,
                  Site.MEMORY_BYTES - offset,
                  link.remote(),
                  offset);
          case 1 ->
              changing
                  .write(Model.UNTRACKED, memory, offset, 4, link.remote(), 0)
                  .segment(memory, 0, 4)
                  .inline();
          default -> changing.fetchAndAdd(Model.UNTRACKED, memory, offset, link.remote(), 0, 1);
        }
      }
    }
    LockSupport.parkNanos(1); // Leaves the core to the others.
  }

  /** Waits without a limit, so that a lost wake-up is a hang. */
  private void sleep(Random random) throws InterruptedException {
    CompletionQueue queue = links.pick(random, 4).near().sendSink().queue;
    LockSupport.parkNanos(1);
    assertNotEquals(0, take(new Completions(4), into -> queue.await(into, Duration.ofDays(1))));
  }

  /** Flushes, drains and closes, without marking any completion queue as having dropped. */
  private void windDown(Site site) throws InterruptedException {
    site.pairs.all().forEach(pair -> pair.queue().close());
    site.shared.all().forEach(shared -> shared.queue().close());
    Completions batch = new Completions(16);
    for (Site.Sink sink : site.sinks.all()) {
      try {
        while (take(batch, sink.queue::poll) > 0) {
          batch.clear();
        }
      } catch (RdmaException e) {
        assertEquals(
            sink.mayHaveDropped() ? RdmaException.Kind.CLOSED : RdmaException.Kind.DEVICE_LOST,
            e.kind());
      }
    }
    site.context.close();
  }

  private ThrowingConsumer<Random> untilOver(ThrowingConsumer<Random> step) {
    return random -> {
      while (!over) {
        allowingRefusals(() -> step.accept(random));
      }
    };
  }

  private static void allowingRefusals(Executable call) throws Throwable {
    try {
      call.execute();
    } catch (IllegalArgumentException documented) {
      assertNotNull(documented.getMessage());
    } catch (RdmaException documented) {
      if (documented.kind() == RdmaException.Kind.FAILED) {
        throw documented;
      } // The driver is sound, so nothing should.
    }
  }

  private Thread start(String name, ThrowingConsumer<Random> work) {
    Random random = new Random(seeds.nextLong());
    Thread thread =
        new Thread(
            () -> {
              try {
                work.accept(random);
              } catch (Throwable e) {
                failures.add(e);
              }
            },
            name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private static void join(List<Thread> threads) throws InterruptedException {
    for (Thread thread : threads) {
      thread.join(End.PATIENCE.toMillis());
      assertFalse(
          thread.isAlive(),
          () -> thread.getName() + " hangs at " + Arrays.toString(thread.getStackTrace()));
    }
  }
}
