package org.hotverbs.settings;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.hotverbs.shell.Installation.Problem;
import org.hotverbs.shell.Output;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.startlevel.BundleStartLevel;

/**
 * Names the jars in the distribution's {@code deploy/} that File Install passes over in silence.
 */
final class DeployedJars {
  private static final System.Logger LOG = System.getLogger(DeployedJars.class.getName());

  private final BundleContext context;
  private final Path folder;
  private final Set<Problem> logged = new HashSet<>();
  private List<Problem> seen = List.of();

  DeployedJars(BundleContext context, Path folder) {
    this.context = context;
    this.folder = folder;
  }

  List<Problem> problems() {
    return Files.isDirectory(folder)
        ? Stream.concat(problemsIn(folder).stream(), unstarted()).toList()
        : List.of();
  }

  /**
   * Logs the new problems. A jar that is being deployed is broken for a moment, so each must be
   * seen twice. Returns false if one has only been seen once.
   */
  synchronized boolean log() {
    List<Problem> now = problems();
    logged.retainAll(now);
    for (Problem problem : now) {
      if (seen.contains(problem) && logged.add(problem)) {
        LOG.log(Level.WARNING, Output.printable(problem.cause() + "; " + problem.fix()));
      }
    }
    seen = now;
    return logged.containsAll(now);
  }

  /** File Install's own warning would go to standard output, which belongs to the command. */
  private Stream<Problem> unstarted() {
    String location;
    try {
      location = folder.toRealPath().toFile().toURI().toString();
    } catch (IOException alreadyAProblem) {
      return Stream.empty();
    }
    return Stream.of(context.getBundles())
        .filter(bundle -> bundle.getLocation().startsWith(location))
        .filter(bundle -> (bundle.getState() & (Bundle.INSTALLED | Bundle.RESOLVED)) != 0)
        .filter(bundle -> bundle.adapt(BundleStartLevel.class).isPersistentlyStarted())
        .map(
            bundle ->
                new Problem(
                    bundle.getLocation()
                        + (bundle.getState() == Bundle.INSTALLED
                            ? " does not start, since something that it requires is missing"
                            : " does not start, since its activator fails"),
                    "run 'felix:start " + bundle.getBundleId() + "' for the cause"));
  }

  static List<Problem> problemsIn(Path folder) {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> file.toString().toLowerCase(Locale.ROOT).endsWith(".jar"))
          .filter(file -> Files.exists(file) && !Files.isDirectory(file))
          .sorted()
          .flatMap(jar -> examine(jar).stream())
          .toList();
    } catch (IOException | UncheckedIOException e) {
      return List.of(new Problem("cannot list " + folder + ": " + e, "let this user read it"));
    }
  }

  private static Optional<Problem> examine(Path jar) {
    if (!Files.isRegularFile(jar)) {
      return Optional.of(
          new Problem(jar + " is not deployed, since it is no plain file", "remove it"));
    }
    try (JarFile file = new JarFile(jar.toFile())) {
      Manifest manifest = file.getManifest();
      return manifest != null
              && manifest.getMainAttributes().getValue(Constants.BUNDLE_SYMBOLICNAME) != null
          ? Optional.empty()
          : Optional.of(
              new Problem(
                  jar + " is not deployed, since its manifest has no Bundle-SymbolicName",
                  "build it as an OSGi bundle, as with bnd-maven-plugin"));
    } catch (IOException e) {
      return Optional.of(
          new Problem(
              jar + " is not deployed, since it cannot be read as a jar (" + e.getMessage() + ")",
              "copy it again, whole and readable to this user"));
    }
  }
}
