package org.hotverbs.itest.osgi;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.ToIntFunction;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.hotverbs.conformance.End;
import org.hotverbs.itest.Checkout;
import org.hotverbs.itest.variant.VariantActivator;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.RdmaDevice;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.wiring.BundleWiring;

/** What tests do to the framework that they run in. */
final class Framework {
  static final String WORK = "test.work";

  final BundleContext context;
  final DeviceManager manager;
  final RdmaDevice device;

  Framework(BundleContext context) {
    this.context = context;
    await().atMost(End.PATIENCE).until(() -> context.getServiceReference(RdmaDevice.class) != null);
    manager = context.getService(context.getServiceReference(DeviceManager.class));
    device = manager.device("soft0");
  }

  Path file(String name) {
    return Path.of(context.getProperty(WORK), name);
  }

  /** Runs the soak command, which must pass. */
  @SuppressWarnings("unchecked")
  void soak(String name, int queuePairs, int swaps) {
    await().until(() -> context.getServiceReference(ToIntFunction.class) != null);
    ToIntFunction<List<String>> commandLine =
        context.getService(context.getServiceReference(ToIntFunction.class));
    assertEquals(
        0,
        commandLine.applyAsInt(
            List.of("soak", "-d", name, "--qps", "" + queuePairs, "--swaps", "" + swaps)));
  }

  Bundle driverBundle() {
    return context.getBundle(
        manager.drivers().stream()
            .filter(driver -> driver.devices().contains("soft0"))
            .findFirst()
            .orElseThrow()
            .bundle());
  }

  ClassLoader driverLoader() {
    return driverBundle().adapt(BundleWiring.class).getClassLoader();
  }

  long count(DeviceEvent.Kind kind) {
    return manager.events().stream().filter(event -> event.kind() == kind).count();
  }

  /** Changes settings through Config Admin, and waits until the manager has been told. */
  void configure(Map<String, String> settings) throws Exception {
    org.osgi.service.cm.ConfigurationAdmin admin =
        context.getService(
            context.getServiceReference(org.osgi.service.cm.ConfigurationAdmin.class));
    // Listeners are called in turn on one thread, and the one with the lowest ranking last.
    CountDownLatch told = new CountDownLatch(1);
    context.registerService(
        org.osgi.service.cm.ConfigurationListener.class,
        event -> told.countDown(),
        FrameworkUtil.asDictionary(Map.of(Constants.SERVICE_RANKING, Integer.MIN_VALUE)));
    admin
        .getConfiguration("hotverbs", "?")
        .update(FrameworkUtil.asDictionary(new HashMap<>(settings)));
    told.await();
  }

  /**
   * Builds version 9 of the soft driver's bundle, with a behaviour of {@link VariantActivator}'s.
   */
  Path variant(String behaviour) throws IOException {
    Path jar = file(behaviour + ".jar");
    try (JarFile soft =
        new JarFile(Checkout.BUNDLES.resolve("hotverbs-driver-soft.jar").toFile())) {
      Manifest manifest = soft.getManifest();
      Attributes headers = manifest.getMainAttributes();
      Stream.of("Service-Component", "Provide-Capability", "Require-Capability")
          .map(Attributes.Name::new)
          .forEach(headers::remove);
      headers.putValue(Constants.BUNDLE_VERSION, "9");
      headers.putValue(Constants.BUNDLE_ACTIVATOR, VariantActivator.class.getName());
      headers.putValue(VariantActivator.HEADER, behaviour);
      headers.putValue(
          Constants.IMPORT_PACKAGE,
          headers.getValue(Constants.IMPORT_PACKAGE)
              + ",org.osgi.framework"
              + (behaviour.equals("does-not-resolve") ? ",org.example.missing" : ""));
      try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
        for (JarEntry entry :
            soft.stream().filter(entry -> entry.getName().startsWith("org/")).toList()) {
          out.putNextEntry(new JarEntry(entry.getName()));
          soft.getInputStream(entry).transferTo(out);
        }
        for (URL variantClass :
            Collections.list(
                context.getBundle().findEntries("org/hotverbs/itest/variant", "*.class", false))) {
          out.putNextEntry(new JarEntry(variantClass.getPath().substring(1)));
          try (InputStream in = variantClass.openStream()) {
            in.transferTo(out);
          }
        }
      }
    }
    return jar;
  }
}
