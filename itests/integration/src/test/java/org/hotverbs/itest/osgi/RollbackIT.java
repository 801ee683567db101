package org.hotverbs.itest.osgi;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.hotverbs.itest.Outstanding;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;

/** A bad jar leaves the old driver serving, no bundle behind, and a message that says why. */
@ExtendWith(InFelix.class)
public class RollbackIT {
  private static void assertRolledBack(Framework felix, Runnable swap, String why) {
    Bundle serving = felix.driverBundle();
    int bundles = felix.context.getBundles().length;
    Outstanding requests = new Outstanding(felix.device);
    String message = assertThrows(RdmaException.class, swap::run, why).getMessage();
    assertTrue(message.contains(why) && message.endsWith("goes on serving"), message);
    requests.finish();
    assertSame(serving, felix.driverBundle());
    await().until(() -> felix.context.getBundles().length == bundles);
  }

  private static void assertRolledBack(Framework felix, Path jar, String why) {
    assertRolledBack(felix, () -> felix.manager.swap("soft0", jar), why);
  }

  @Test
  public void aJarThatCannotBeStarted(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    byte[] good = Files.readAllBytes(felix.variant("counts-polls"));
    assertRolledBack(felix, felix.file("absent.jar"), "no such file");
    assertRolledBack(
        felix, Files.write(felix.file("cut.jar"), Arrays.copyOf(good, good.length / 2)), "corrupt");
    Arrays.fill(good, good.length / 2, good.length / 2 + 200, (byte) 1);
    assertRolledBack(felix, Files.write(felix.file("damaged.jar"), good), "corrupt");
    assertRolledBack(felix, felix.variant("does-not-resolve"), "org.example.missing");
    assertRolledBack(felix, felix.variant("throws-in-start"), "planted in start");
    assertRolledBack(felix, felix.variant("has-no-driver"), "gave no org.hotverbs.spi.Driver");
    assertRolledBack(
        felix,
        org.hotverbs.itest.Checkout.BUNDLES.resolve("hotverbs-driver-verbs.jar"),
        "does not serve this device");
  }

  @Test
  public void aDriverThatThrowsDuringTheHandOver(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    assertRolledBack(felix, felix.variant("throws-in-rehearsal"), "planted in restore");
    assertRolledBack(felix, felix.variant("throws-in-restore"), "planted in restore");
    assertRolledBack(felix, felix.variant("throws-in-resume"), "planted in resume");
  }

  @Test
  public void aDriverThatHangs(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    felix.configure(Map.of(Settings.DRIVER_TIMEOUT_MILLIS, "3000"));
    assertRolledBack(
        felix,
        felix.variant("hangs-in-start"),
        "starting its bundle did not return within 3000 ms");
    assertRolledBack(
        felix, felix.variant("hangs-in-rehearsal"), "restore did not return within 3000 ms");
    assertRolledBack(
        felix, felix.variant("hangs-in-restore"), "waiting for the new driver's restore");
  }

  @Test
  public void aDriverThatCannotReadTheSnapshotsVersion(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    felix.manager.swap("soft0", felix.variant("writes-version-99"));
    assertRolledBack(
        felix,
        org.hotverbs.itest.Checkout.BUNDLES.resolve("hotverbs-driver-soft.jar"),
        "cannot read snapshot format soft version 99");
  }
}
