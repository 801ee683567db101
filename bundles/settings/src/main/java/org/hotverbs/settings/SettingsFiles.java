package org.hotverbs.settings;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hotverbs.manager.Settings;
import org.hotverbs.metrics.Metrics;
import org.hotverbs.shell.Installation;
import org.hotverbs.shell.Installation.Report;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/** Gives each {@code PID.cfg} of the distribution's {@code etc/} to Config Admin. */
final class SettingsFiles {
  private static final System.Logger LOG = System.getLogger(SettingsFiles.class.getName());
  private static final String PID = "hotverbs";
  private static final String SUFFIX = ".cfg";

  /** Marks a configuration that came from a file, and so goes when the file does. */
  private static final String MARK = ".hotverbs.file";

  private final BundleContext context;
  private final ConfigurationAdmin admin;
  private final Path folder;

  // By PID. The folder itself, if it cannot be listed, has the empty one.
  private final Map<String, ByteBuffer> files = new TreeMap<>();
  private final Map<String, String> unreadable = new TreeMap<>();

  private Set<String> knownKeys = Set.of();
  private volatile Report report = new Report(Map.of(), List.of());

  SettingsFiles(BundleContext context, ConfigurationAdmin admin, Path folder) {
    this.context = context;
    this.admin = admin;
    this.folder = folder;
  }

  Report report() {
    return report;
  }

  /** Reads and applies every file. Returns false if it is worth another try later. */
  synchronized boolean readAll() {
    unreadable.clear();
    try (Stream<Path> all = Files.list(folder)) {
      List<Path> found = all.toList();
      files.clear();
      found.forEach(this::load);
    } catch (IOException | UncheckedIOException e) {
      unreadable.put("", "cannot list " + folder + ", so the old values stay: " + e);
    }
    return applyAll();
  }

  /** Reads one file alone, since another may be half written. Returns as {@link #readAll}. */
  synchronized boolean read(Path file) {
    if (!Files.isReadable(folder) || !Files.exists(file)) {
      return readAll();
    }
    load(file);
    return applyAll();
  }

  /** Applies the files again if a bundle has brought or taken away keys. */
  synchronized boolean checkKnownKeys() {
    return knownKeys.equals(knownKeys()) || applyAll();
  }

  private void load(Path file) {
    String name = file.getFileName().toString();
    if (!name.toLowerCase(Locale.ROOT).endsWith(SUFFIX) || name.startsWith(".")) {
      return;
    }
    String pid =
        name.equalsIgnoreCase(PID + SUFFIX)
            ? PID
            : name.substring(0, name.length() - SUFFIX.length());
    files.remove(pid);
    unreadable.remove(pid);
    if (Files.isRegularFile(file)) { // Opening a named pipe would wait for a writer.
      try (InputStream in = Files.newInputStream(file)) {
        files.put(pid, ByteBuffer.wrap(in.readNBytes(SettingsText.MAX_BYTES + 1)));
      } catch (IOException e) {
        unreadable.put(
            pid, "cannot read " + folder.resolve(name) + ", so its old values stay: " + e);
      }
    }
  }

  private boolean applyAll() {
    knownKeys = knownKeys();
    List<String> problems = new ArrayList<>(unreadable.values());
    try {
      apply(problems);
      return unreadable.isEmpty();
    } catch (IOException | InvalidSyntaxException | RuntimeException e) {
      problems.add("Config Admin refused the settings in " + folder + ": " + e);
      publish(report.values(), problems);
      return !(e instanceof IOException); // Config Admin writes files, which may work next time.
    }
  }

  private void apply(List<String> problems) throws IOException, InvalidSyntaxException {
    Map<String, Map<String, String>> inForce = new TreeMap<>();
    for (Configuration each :
        Objects.requireNonNullElse(
            admin.listConfigurations("(" + MARK + "=*)"), new Configuration[0])) {
      if (files.containsKey(each.getPid())
          || unreadable.containsKey(each.getPid())
          || unreadable.containsKey("")) {
        inForce.put(each.getPid(), valuesOf(each));
      } else {
        each.delete();
      }
    }
    for (Map.Entry<String, ByteBuffer> file : files.entrySet()) {
      String pid = file.getKey();
      Consumer<String> complain =
          problem -> problems.add(folder.resolve(pid + SUFFIX) + ": " + problem);
      Map<String, String> old = inForce.getOrDefault(pid, Map.of());
      try {
        Map<String, String> values = SettingsText.parse(file.getValue().duplicate());
        if (pid.equals(PID)) {
          values = SettingsText.check(values, old, knownKeys, complain);
          values.keySet().removeIf(this::isOverridden);
        }
        if (!values.equals(old)) {
          Map<String, String> marked = new HashMap<>(values);
          marked.put(MARK, pid + SUFFIX);
          admin.getConfiguration(pid, "?").update(FrameworkUtil.asDictionary(marked));
          inForce.put(pid, values);
          logChange(pid, old, values);
        }
      } catch (IllegalArgumentException e) {
        complain.accept(e.getMessage() + "; its old values stay");
      }
    }
    Map<String, String> shown = new TreeMap<>(inForce.getOrDefault(PID, Map.of()));
    shown.keySet().retainAll(knownKeys);
    knownKeys.forEach(
        key ->
            Optional.ofNullable(context.getProperty(key))
                .ifPresent(value -> shown.put(key, value)));
    Optional.ofNullable(context.getProperty(Installation.METRICS_OPTION))
        .ifPresent(address -> shown.put(Metrics.ADDRESS, address));
    publish(shown, problems);
  }

  /** Only the keys, since another bundle's values may be secrets. */
  private void logChange(String pid, Map<String, String> old, Map<String, String> now) {
    if (context.getProperty(Settings.STATE) != null) {
      Set<String> changed = new TreeSet<>(old.keySet());
      changed.addAll(now.keySet());
      changed.removeIf(key -> Objects.equals(old.get(key), now.get(key)));
      log(Level.INFO, "applied from " + pid + SUFFIX + ": " + String.join(", ", changed));
    }
  }

  private static void log(Level level, String text) {
    LOG.log(level, text.replaceAll("\\p{Cc}", "?"));
  }

  private void publish(Map<String, String> values, List<String> problems) {
    problems.stream()
        .filter(problem -> !report.problems().contains(problem))
        .forEach(problem -> log(Level.WARNING, problem));
    report = new Report(values, problems);
  }

  /** The command line wins over a file. The address for metrics is the daemon's alone. */
  private boolean isOverridden(String key) {
    return context.getProperty(key) != null
        || (key.equals(Metrics.ADDRESS)
            && (context.getProperty(Settings.STATE) == null
                || context.getProperty(Installation.METRICS_OPTION) != null));
  }

  private Set<String> knownKeys() {
    return Stream.concat(
            Settings.KEYS.stream(),
            Stream.of(context.getBundles())
                .map(bundle -> bundle.getHeaders("").get("Hotverbs-Settings"))
                .filter(Objects::nonNull)
                .flatMap(keys -> Stream.of(keys.split(",", -1)))
                .map(String::strip))
        .collect(Collectors.toSet());
  }

  private static Map<String, String> valuesOf(Configuration configuration) {
    Map<String, String> values = new TreeMap<>();
    FrameworkUtil.asMap(configuration.getProperties())
        .forEach((key, value) -> values.put(key, String.valueOf(value)));
    values.keySet().removeAll(Set.of(MARK, Constants.SERVICE_PID));
    return values;
  }
}
