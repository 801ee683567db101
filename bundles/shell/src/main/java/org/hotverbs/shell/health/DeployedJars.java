package org.hotverbs.shell.health;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.hotverbs.shell.Periodic;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;

/**
 * Names the jars in the distribution's {@code deploy/} that File Install passes over in silence.
 */
@Component(service = {})
public final class DeployedJars {
  private static final System.Logger LOG = System.getLogger(DeployedJars.class.getName());
  private static final Duration POLL = Duration.ofSeconds(1);

  private static volatile @Nullable Path watched;

  private final Periodic watcher = new Periodic("deployed-jars", POLL, this::look);
  private final Set<Finding> logged = ConcurrentHashMap.newKeySet();
  private volatile List<Finding> seen = List.of();

  @Activate
  @SuppressWarnings("StaticAssignmentInConstructor")
  public DeployedJars(BundleContext context) {
    String folder = context.getProperty("felix.fileinstall.dir");
    // A container's folder takes more than bundles.
    if (folder != null && context.getProperty("hotverbs.etc") != null) {
      watched = Path.of(folder);
      seen = findings();
      look();
      watcher.start();
    }
  }

  @Deactivate
  void stop() {
    watcher.close();
  }

  public static List<Finding> findings() {
    Path folder = watched;
    return folder == null || !Files.isDirectory(folder)
        ? List.of()
        : Stream.concat(findingsIn(folder).stream(), unstartedIn(folder)).toList();
  }

  /** File Install's own warning would go to standard output, which belongs to the command. */
  private static Stream<Finding> unstartedIn(Path folder) {
    BundleContext context = FrameworkUtil.getBundle(DeployedJars.class).getBundleContext();
    String location;
    try {
      location = folder.toRealPath().toFile().toURI().toString();
    } catch (IOException alreadyAFinding) {
      return Stream.empty();
    }
    return Stream.ofNullable(context)
        .flatMap(active -> Stream.of(active.getBundles()))
        .filter(bundle -> bundle.getLocation().startsWith(location))
        .filter(bundle -> (bundle.getState() & (Bundle.INSTALLED | Bundle.RESOLVED)) != 0)
        .filter(bundle -> bundle.adapt(BundleStartLevel.class).isPersistentlyStarted())
        .map(
            bundle ->
                warning(
                    bundle.getLocation()
                        + (bundle.getState() == Bundle.INSTALLED
                            ? " does not start, since something that it requires is missing"
                            : " does not start, since its activator fails"),
                    "run 'felix:start " + bundle.getBundleId() + "' for the cause"));
  }

  static List<Finding> findingsIn(Path folder) {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> file.toString().toLowerCase(Locale.ROOT).endsWith(".jar"))
          .filter(Files::isRegularFile)
          .sorted()
          .flatMap(jar -> examine(jar).stream())
          .toList();
    } catch (IOException | UncheckedIOException e) {
      return List.of(warning("cannot list " + folder + ": " + e, "let this user read it"));
    }
  }

  private static Optional<Finding> examine(Path jar) {
    try (JarFile file = new JarFile(jar.toFile())) {
      Manifest manifest = file.getManifest();
      return manifest != null
              && manifest.getMainAttributes().getValue(Constants.BUNDLE_SYMBOLICNAME) != null
          ? Optional.empty()
          : Optional.of(
              warning(
                  jar + " is not deployed, since its manifest has no Bundle-SymbolicName",
                  "build it as an OSGi bundle, as with bnd-maven-plugin"));
    } catch (IOException e) {
      return Optional.of(
          warning(
              jar + " is not deployed, since it cannot be read as a jar (" + e.getMessage() + ")",
              "copy it again, whole and readable to this user"));
    }
  }

  /** A jar that is being copied is broken for a moment, so a fault must be seen twice. */
  private void look() {
    List<Finding> now = findings();
    logged.retainAll(now);
    for (Finding finding : now) {
      if (seen.contains(finding) && logged.add(finding)) {
        LOG.log(
            Level.WARNING, (finding.problem() + "; " + finding.fix()).replaceAll("\\p{Cc}", "?"));
      }
    }
    seen = now;
  }

  private static Finding warning(String problem, String fix) {
    return new Finding(Finding.Severity.WARNING, null, problem, fix);
  }
}
