package org.hotverbs.shell.settings;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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
import org.hotverbs.shell.Periodic;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/**
 * Gives each {@code PID.cfg} of the distribution's {@code etc/} to Config Admin: first before the
 * manager starts, and then whenever it changes. A container has its own way, and names no folder.
 */
@Component(service = {})
public final class SettingsFiles {
  /** The settings of Hotverbs that apply, and why others do not. */
  public record Report(Map<String, String> values, List<String> problems) {}

  /** The framework property that holds the value of {@code serve --metrics}. */
  public static final String METRICS_OPTION = "hotverbs.serve.metrics";

  private static final System.Logger LOG = System.getLogger(SettingsFiles.class.getName());
  private static final String PID = "hotverbs";
  private static final String SUFFIX = ".cfg";

  /** Marks a configuration that came from a file, and so goes when the file does. */
  private static final String MARK = ".hotverbs.file";

  private static final Duration POLL = Duration.ofMillis(250);

  private static volatile Report report = new Report(Map.of(), List.of());

  private final BundleContext context;
  private final ConfigurationAdmin admin;
  private final @Nullable Periodic watcher;
  private @Nullable Folder seen;
  private @Nullable Folder applied;

  @Activate
  public SettingsFiles(BundleContext context, @Reference ConfigurationAdmin admin) {
    this.context = context;
    this.admin = admin;
    String folder = context.getProperty("hotverbs.etc");
    if (folder == null) {
      watcher = null;
    } else {
      look(Path.of(folder));
      watcher = new Periodic("settings", POLL, () -> look(Path.of(folder)));
      watcher.start();
    }
  }

  public static Report report() {
    return report;
  }

  @Deactivate
  void stop() {
    if (watcher != null) {
      watcher.close();
    }
  }

  private void look(Path folder) {
    Folder now = Folder.of(folder, knownKeys());
    // A file that is being written is empty for a moment, so a change must be seen twice.
    if ((seen == null || now.equals(seen)) && !now.equals(applied)) {
      List<String> problems = new ArrayList<>(now.unreadable().values());
      try {
        apply(folder, now, problems);
        applied = now;
      } catch (IOException | InvalidSyntaxException | RuntimeException e) {
        problems.add("Config Admin refused the settings in " + folder + ": " + e);
        // Config Admin writes files, which may work next time.
        applied = e instanceof IOException ? null : now;
        if (!problems.equals(report.problems())) {
          publish(report.values(), problems);
        }
      }
    }
    seen = now;
  }

  private void apply(Path folder, Folder now, List<String> problems)
      throws IOException, InvalidSyntaxException {
    Map<String, Map<String, String>> inForce = new TreeMap<>();
    for (Configuration each :
        Objects.requireNonNullElse(
            admin.listConfigurations("(" + MARK + "=*)"), new Configuration[0])) {
      if (now.files().containsKey(each.getPid())
          || now.unreadable().containsKey(each.getPid())
          || now.unreadable().containsKey("")) {
        inForce.put(each.getPid(), valuesOf(each));
      } else {
        each.delete();
      }
    }
    for (Map.Entry<String, ByteBuffer> file : now.files().entrySet()) {
      String pid = file.getKey();
      Consumer<String> complain =
          problem -> problems.add(folder.resolve(pid + SUFFIX) + ": " + problem);
      Map<String, String> old = inForce.getOrDefault(pid, Map.of());
      try {
        Map<String, String> values = SettingsText.parse(file.getValue());
        if (pid.equals(PID)) {
          values = SettingsText.check(values, old, now.knownKeys(), complain);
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
    shown.keySet().retainAll(now.knownKeys());
    now.knownKeys()
        .forEach(
            key ->
                Optional.ofNullable(context.getProperty(key))
                    .ifPresent(value -> shown.put(key, value)));
    Optional.ofNullable(context.getProperty(METRICS_OPTION))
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

  private static void publish(Map<String, String> values, List<String> problems) {
    report = new Report(values, problems);
    problems.forEach(problem -> log(Level.WARNING, problem));
  }

  /** The command line wins over a file. The address for metrics is the daemon's alone. */
  private boolean isOverridden(String key) {
    return context.getProperty(key) != null
        || (key.equals(Metrics.ADDRESS)
            && (context.getProperty(Settings.STATE) == null
                || context.getProperty(METRICS_OPTION) != null));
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

  /**
   * The folder at one moment, by PID. The folder itself, if it cannot be listed, has the empty PID.
   */
  private record Folder(
      Map<String, ByteBuffer> files, Map<String, String> unreadable, Set<String> knownKeys) {
    static Folder of(Path folder, Set<String> knownKeys) {
      Folder snapshot = new Folder(new TreeMap<>(), new TreeMap<>(), knownKeys);
      try (Stream<Path> files = Files.list(folder)) {
        files.filter(Files::isRegularFile).forEach(snapshot::read);
      } catch (IOException | UncheckedIOException e) {
        snapshot.unreadable.put("", "cannot list " + folder + ", so the old values stay: " + e);
      }
      return snapshot;
    }

    private void read(Path file) {
      String name = file.getFileName().toString();
      if (name.toLowerCase(Locale.ROOT).endsWith(SUFFIX) && !name.startsWith(".")) {
        String pid =
            name.equalsIgnoreCase(PID + SUFFIX)
                ? PID
                : name.substring(0, name.length() - SUFFIX.length());
        try (InputStream in = Files.newInputStream(file)) {
          files.put(pid, ByteBuffer.wrap(in.readNBytes(SettingsText.MAX_BYTES + 1)));
        } catch (IOException e) {
          unreadable.put(pid, "cannot read " + file + ", so its old values stay: " + e);
        }
      }
    }
  }
}
