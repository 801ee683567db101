package org.hotverbs.itest.osgi;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.hotverbs.conformance.End;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.framework.wiring.BundleWiring;

/**
 * A soak leaves nothing of the drivers that it swapped out. {@code -Dhotverbs.swaps=1000} makes it
 * long.
 */
@ExtendWith(InFelix.class)
public class LeakIT {
  private static final int SWAPS = Integer.getInteger("hotverbs.swaps", 30);

  @Test
  public void noLoaderThreadDescriptorOrMappingIsLeft(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    felix.soak("soft0", 64, 2);
    List<WeakReference<ClassLoader>> loaders = new CopyOnWriteArrayList<>();
    context.addBundleListener(
        (SynchronousBundleListener)
            event -> {
              if (event.getType() == BundleEvent.STOPPING) {
                loaders.add(
                    new WeakReference<>(
                        event.getBundle().adapt(BundleWiring.class).getClassLoader()));
              }
            });
    int bundles = context.getBundles().length;
    Map<String, Long> before = holdings();

    felix.soak("soft0", 64, SWAPS);

    assertEquals(SWAPS, loaders.size());
    assertEquals(bundles, context.getBundles().length);
    assertEquals(List.of(), felix.manager.resources());
    await()
        .atMost(End.PATIENCE)
        .untilAsserted(
            () -> {
              System.gc();
              assertEquals(
                  0,
                  loaders.stream().filter(loader -> loader.get() != null).count(),
                  "old class loaders");
              holdings()
                  .forEach(
                      (kind, count) ->
                          assertTrue(
                              count <= before.get(kind),
                              kind + " went from " + before.get(kind) + " to " + count));
            });
  }

  private static Map<String, Long> holdings() throws IOException {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return Map.of(
          "descriptors", descriptors.count(),
          "threads",
              Thread.getAllStackTraces().keySet().stream()
                  .filter(thread -> thread.getName().startsWith("hotverbs-"))
                  .count(),
          "mapped files",
              Files.readAllLines(Path.of("/proc/self/maps")).stream()
                  .filter(
                      line ->
                          line.contains(" /") && !line.contains(System.getProperty("java.home")))
                  .count());
    }
  }
}
