package org.hotverbs.itest.osgi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.conformance.Tier;
import org.hotverbs.itest.Outstanding;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.standin.SysfsTree;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.StandInNpu;
import org.hotverbs.standin.urma.UrmaStandIn;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;

/** The vendors' drivers inside Felix, through JNA, on the stand-ins for their libraries. */
@ExtendWith(InFelix.class)
@Tag("slow")
public class VendorDriversIT {
  @BeforeAll
  static void needsACompiler() {
    Tier.requirePrograms("vendor stand-in", "gcc");
  }

  @Test
  public void ascend(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    AscendStandIn.plugInto(felix.file("sys"));
    felix.configure(AscendStandIn.get().settings());
    StandInNpu npu = new StandInNpu(StandInNpu.POOL_PAGE);
    context.registerService(AscendControlPlane.class, npu, null);

    conformsAndSoaks(felix, AscendStandIn.DEVICE, 45);

    felix.manager.unbind(AscendStandIn.DEVICE);
    assertEquals(0, npu.openObjects());
  }

  @Test
  public void urma(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    UrmaStandIn library = UrmaStandIn.get();
    felix.configure(library.settings());
    UrmaStandIn.plugInto(felix.file("sys"), felix.file("dev"));

    conformsAndSoaks(felix, UrmaStandIn.DEVICE, 55);

    Outstanding requests = new Outstanding(felix.manager.device(UrmaStandIn.DEVICE));
    Bundle driver =
        context.getBundle(
            felix.manager.drivers().stream()
                .filter(status -> status.name().equals("urma"))
                .findFirst()
                .orElseThrow()
                .bundle());
    driver.stop();
    driver.start();
    requests.finish();
    assertEquals(
        List.of(1L, 0L),
        List.of(
            library.read(UrmaStandIn.Counter.INITS), library.read(UrmaStandIn.Counter.UNINITS)));
    felix.manager.unbind(UrmaStandIn.DEVICE);
    assertEquals(
        List.of(0L, 1L), List.of(library.openObjects(), library.read(UrmaStandIn.Counter.UNINITS)));
  }

  @Test
  public void eachKindOfDeviceHasItsCandidates(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    new SysfsTree(felix.file("sys")).pciFunction("class/infiniband/roceo1/device", 0x19e5, 0xa222);
    AscendStandIn.plugInto(felix.file("sys"));
    UrmaStandIn.plugInto(felix.file("sys"), felix.file("dev"));
    felix.manager.rescan();
    assertEquals(
        Map.of(
            "roceo1",
            List.of("hns-roce", "verbs"),
            AscendStandIn.DEVICE,
            List.of("hns-roce"),
            UrmaStandIn.DEVICE,
            List.of("urma"),
            "soft0",
            List.of("soft")),
        felix.manager.statuses().stream()
            .collect(Collectors.toMap(status -> status.info().name(), DeviceStatus::candidates)));
  }

  private static void conformsAndSoaks(Framework felix, String device, int leastPassed) {
    felix.manager.rescan();
    Suite.manager = felix.manager;
    Suite.device = device;
    SummaryGeneratingListener results = new SummaryGeneratingListener();
    Thread.currentThread()
        .setContextClassLoader(ClassLoader.getSystemClassLoader()); // Where JUnit's engine is.
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(Suite.class))
                .build(),
            results);
    StringWriter failures = new StringWriter();
    results.getSummary().printFailuresTo(new PrintWriter(failures));
    assertEquals("", failures.toString());
    assertTrue(
        results.getSummary().getTestsSucceededCount() >= leastPassed,
        "passed: " + results.getSummary().getTestsSucceededCount());

    felix.soak(device, 8, 100);
  }

  /** Run by the test above, inside the framework; the build passes over nested classes. */
  static class Suite extends DriverConformance {
    static DeviceManager manager;
    static String device;

    @Override
    protected DeviceManager startManager() {
      return manager;
    }

    @Override
    protected String deviceName() {
      return device;
    }
  }
}
