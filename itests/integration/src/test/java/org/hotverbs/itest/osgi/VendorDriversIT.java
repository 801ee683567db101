package org.hotverbs.itest.osgi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.conformance.Tier;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.StandInNpu;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.osgi.framework.BundleContext;

/** The vendors' drivers inside Felix, through JNA, on the stand-ins for their libraries. */
@ExtendWith(InFelix.class)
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
