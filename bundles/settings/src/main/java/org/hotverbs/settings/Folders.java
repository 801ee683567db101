package org.hotverbs.settings;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.apache.felix.fileinstall.ArtifactInstaller;
import org.hotverbs.shell.Installation;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.BundleListener;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.service.cm.ConfigurationException;
import org.osgi.service.cm.ManagedServiceFactory;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * The distribution's {@code etc/} and {@code deploy/}. Settings are read before the manager starts.
 * From then on File Install watches both folders, and asks this about each file that changes, ahead
 * of its own installers.
 */
@Component(immediate = true, property = "service.ranking:Integer=100")
public final class Folders implements Installation, ArtifactInstaller {
  private static final Executor LATER =
      CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run);

  private final BundleContext context;
  private final File etc;
  private final SettingsFiles settings;
  private final DeployedJars jars;
  private final Retry rereading;
  private final Retry examining;
  private final BundleListener listener = this::bundleChanged;
  private volatile boolean stopped;

  @Activate
  public Folders(BundleContext context, @Reference ConfigurationAdmin admin) throws IOException {
    this.context = context;
    Path folder = Path.of(context.getProperty("hotverbs.etc"));
    etc = folder.toFile().getCanonicalFile();
    settings = new SettingsFiles(context, admin, folder);
    jars = new DeployedJars(context, Path.of(context.getProperty("felix.fileinstall.dir")));
    rereading = new Retry(settings::readAll);
    examining = new Retry(jars::log);
    rereading.laterUnless(settings.readAll());
    // Nothing is being copied yet, so the second look need not wait.
    if (!jars.log()) {
      examining.laterUnless(jars.log());
    }
    context.addBundleListener(listener);
  }

  /** Config Admin would pass this on from another thread, and race a short command's end. */
  @Reference(
      target = "(service.pid=org.apache.felix.fileinstall)",
      cardinality = ReferenceCardinality.OPTIONAL,
      policy = ReferencePolicy.DYNAMIC)
  void watchSettings(ManagedServiceFactory fileInstall) throws ConfigurationException {
    fileInstall.updated(
        "etc",
        FrameworkUtil.asDictionary(
            Map.of(
                "felix.fileinstall.dir", etc.getPath(),
                "felix.fileinstall.filter", "(?i).*\\.cfg",
                "felix.fileinstall.subdir.mode", "skip",
                "felix.fileinstall.poll", "250",
                // The kernel tells of no change behind a symbolic link, as in a ConfigMap.
                "felix.fileinstall.disableNio2", "true",
                "felix.fileinstall.tmpdir", context.getProperty("felix.fileinstall.tmpdir"),
                "felix.fileinstall.log.level", "1",
                "felix.fileinstall.log.default", "JUL")));
  }

  /** File Install's watchers end with its bundle. */
  void unwatchSettings(ManagedServiceFactory fileInstall) {}

  @Deactivate
  void stop() {
    stopped = true;
    context.removeBundleListener(listener);
  }

  @Override
  public Report settings() {
    return settings.report();
  }

  @Override
  public List<Problem> deployProblems() {
    return jars.problems();
  }

  /** Also takes a named pipe, since File Install would wait for ever to open it as a jar. */
  @Override
  public boolean canHandle(File file) {
    if (isSettings(file)) {
      return true;
    }
    examining.laterUnless(false);
    return file.exists() && !file.isFile() && !file.isDirectory();
  }

  @Override
  public void install(File file) {
    update(file);
  }

  @Override
  public void update(File file) {
    if (isSettings(file)) {
      rereading.laterUnless(settings.read(file.toPath()));
    }
  }

  @Override
  public void uninstall(File file) {
    update(file);
  }

  private boolean isSettings(File file) {
    return etc.equals(file.getParentFile()) && file.getName().matches("(?is).*\\.cfg");
  }

  private void bundleChanged(BundleEvent event) {
    if ((event.getType() & (BundleEvent.INSTALLED | BundleEvent.UPDATED | BundleEvent.UNINSTALLED))
        != 0) {
      rereading.laterUnless(settings.checkKnownKeys());
    }
  }

  /** Repeats a step each second until it succeeds. File Install reports a change only once. */
  private final class Retry {
    private final BooleanSupplier step;
    private final AtomicBoolean due = new AtomicBoolean();

    Retry(BooleanSupplier step) {
      this.step = step;
    }

    void laterUnless(boolean succeeded) {
      if (!succeeded && due.compareAndSet(false, true)) {
        LATER.execute(this::run);
      }
    }

    private void run() {
      due.set(false);
      boolean succeeded = false;
      try {
        succeeded = stopped || step.getAsBoolean();
      } finally {
        laterUnless(succeeded);
      }
    }
  }
}
