package org.hotverbs.itest.osgi;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.hotverbs.conformance.End;
import org.hotverbs.itest.Outstanding;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.ReceiveBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.wiring.FrameworkWiring;

/**
 * Every route by which a driver is replaced, each with requests outstanding and a thread asleep.
 */
@ExtendWith(InFelix.class)
public class SwapIT {
  private static void assertSecondBuildServes(
      Framework felix, ClassLoader first, Outstanding requests) {
    requests.finish();
    assertNotSame(first, felix.driverLoader());
    assertTrue(felix.device.counters(1).get("polls") > 0, "only the second build counts polls");
    assertEquals(0, felix.count(DeviceEvent.Kind.UNBOUND));
  }

  @Test
  public void swapToAJarThatBehavesDifferently(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    ServiceReference<RdmaDevice> service = context.getServiceReference(RdmaDevice.class);
    Bundle first = felix.driverBundle();
    ClassLoader loader = felix.driverLoader();
    Outstanding requests = new Outstanding(felix.device);
    assertNull(felix.device.counters(1).get("polls"));

    assertEquals(
        "9.0.0", felix.manager.swap("soft0", felix.variant("counts-polls")).to().version());

    assertSecondBuildServes(felix, loader, requests);
    assertEquals(Bundle.UNINSTALLED, first.getState());
    assertSame(service, context.getServiceReference(RdmaDevice.class));
  }

  @Test
  public void updateWithARefresh(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    Bundle driver = felix.driverBundle();
    ClassLoader loader = felix.driverLoader();
    Outstanding requests = new Outstanding(felix.device);

    driver.update(Files.newInputStream(felix.variant("counts-polls")));
    CountDownLatch refreshed = new CountDownLatch(1);
    context
        .getBundle(0)
        .adapt(FrameworkWiring.class)
        .refreshBundles(List.of(driver), event -> refreshed.countDown());
    refreshed.await();

    assertSecondBuildServes(felix, loader, requests);
  }

  @Test
  public void aJarDroppedInDeployServesUntilItIsDeleted(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    ClassLoader loader = felix.driverLoader();
    Outstanding requests = new Outstanding(felix.device);
    Path dropped = Files.move(felix.variant("counts-polls"), felix.file("deploy/soft.jar"));
    await().atMost(End.PATIENCE).until(() -> felix.count(DeviceEvent.Kind.SWAPPED) == 1);
    assertSecondBuildServes(felix, loader, requests);

    requests = new Outstanding(felix.device);
    Files.delete(dropped);
    await().atMost(End.PATIENCE).until(() -> felix.count(DeviceEvent.Kind.SWAPPED) == 2);
    requests.finish();
    assertSame(loader, felix.driverLoader());
  }

  @Test
  public void callsWaitBetweenStopAndStart(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    Bundle driver = felix.driverBundle();
    Outstanding requests = new Outstanding(felix.device);
    End other = End.open(felix.device, 8);

    driver.stop();
    assertTrue(felix.manager.status("soft0").reason().contains("calls wait"));
    assertEquals(
        0,
        other.completions().await(new Completions(1), Duration.ofMillis(1)),
        "a wait keeps its own timeout");
    FutureTask<Integer> post =
        new FutureTask<>(() -> other.queuePair().post(new ReceiveBatch().receive(1)));
    Thread poster = new Thread(post);
    poster.start();
    await().until(() -> poster.getState() == Thread.State.TIMED_WAITING);
    driver.start();

    assertEquals(1, post.get());
    requests.finish();
  }

  @Test
  public void afterTheGracePeriodQueuesAreFlushed(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    felix.configure(Map.of(Settings.GRACE_MILLIS, "200"));
    Bundle driver = felix.driverBundle();
    Outstanding requests = new Outstanding(felix.device);

    driver.stop();
    requests.expectLoss("none took over within 200 ms");
    await().until(() -> context.getServiceReference(RdmaDevice.class) == null);

    driver.start();
    new Outstanding(new Framework(context).device).finish();
  }

  @Test
  public void aSwapMovesOneDeviceAndKeepsTheOldBundleForTheOthers(BundleContext context) {
    Framework felix = new Framework(context);
    Bundle first = felix.driverBundle();
    felix.manager.add("soft1", new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    felix.manager.swap("soft0", "soft");
    felix.manager.rescan();
    assertEquals(
        List.of(Bundle.ACTIVE, 1L),
        List.of(first.getState(), felix.count(DeviceEvent.Kind.SWAPPED)));
    felix.manager.swap("soft1", "soft");
    assertEquals(Bundle.UNINSTALLED, first.getState());
  }
}
