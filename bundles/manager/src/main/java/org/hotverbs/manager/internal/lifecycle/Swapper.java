package org.hotverbs.manager.internal.lifecycle;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.hotverbs.manager.SwapReport;
import org.hotverbs.rdma.RdmaException;

/** An operator's swap: loads the new driver, hands the device over, and unloads whichever lost. */
public final class Swapper {
  private static final System.Logger LOG = System.getLogger(Swapper.class.getName());

  private final DeviceTable devices;
  private final ManagerContext managerContext;
  private final DriverLoader loader;

  public Swapper(Lifecycle lifecycle, DriverLoader loader) {
    this.devices = lifecycle.devices;
    this.managerContext = lifecycle.managerContext;
    this.loader = loader;
  }

  public SwapReport swap(String name, String driver) {
    ManagedDevice device = devices.named(name);
    DriverEntry current = currentDriver(device);
    if (!current.name().equals(driver)) {
      return swap(device, List.of(), () -> devices.bidder(device, driver));
    }
    List<DriverEntry> copies =
        load(device, "a fresh copy of " + driver, () -> loader.copy(current));
    return swap(
        device,
        copies,
        () ->
            copies.stream().filter(copy -> copy.name().equals(driver)).findFirst().orElse(current));
  }

  public SwapReport swap(String name, Path jar) {
    ManagedDevice device = devices.named(name);
    String replaced = releaseOf(currentDriver(device));
    SwapReport report = swap(device, jar);
    managerContext.choices.keepJar(name, jar, replaced);
    return report;
  }

  /**
   * Swaps to the jars that operators chose before this start, unless the installed driver has
   * changed since.
   */
  public void repeatKeptSwaps() {
    managerContext
        .choices
        .all(SavedOverrides.Topic.REPLACED)
        .forEach(
            (name, replaced) -> {
              try {
                ManagedDevice device = devices.named(name);
                if (releaseOf(currentDriver(device)).equals(replaced)) {
                  swap(device, managerContext.choices.jarOf(name));
                } else {
                  LOG.log(
                      Level.INFO,
                      name
                          + " keeps its installed driver, which is no longer the "
                          + replaced
                          + " that a jar replaced");
                  managerContext.choices.set(SavedOverrides.Topic.REPLACED, name, null);
                }
              } catch (RdmaException e) {
                LOG.log(
                    Level.WARNING,
                    "the jar that was chosen for " + name + " is not in use: " + e.getMessage());
              }
            });
  }

  private static String releaseOf(DriverEntry entry) {
    return entry.name() + " " + entry.origin().version();
  }

  private SwapReport swap(ManagedDevice device, Path jar) {
    List<DriverEntry> loaded = load(device, jar.toString(), () -> loader.load(DriverJar.read(jar)));
    return swap(
        device,
        loaded,
        () ->
            device.bidders(loaded).stream()
                .findFirst()
                .orElseThrow(
                    () ->
                        device.swapFailed(
                            jar.toString(),
                            new RdmaException(
                                RdmaException.Kind.UNSUPPORTED,
                                "it holds "
                                    + loaded.stream().map(DriverEntry::name).toList()
                                    + ", which does not serve this device"))));
  }

  private SwapReport swap(
      ManagedDevice device, List<DriverEntry> loaded, Supplier<DriverEntry> choice) {
    List<DriverEntry> unwanted = new ArrayList<>(loaded);
    try {
      warmUp(device, loaded, choice);
      return managerContext.locked(
          () -> {
            DriverEntry from = currentDriver(device);
            DriverEntry to = choice.get();
            Duration pause = device.handTo(to);
            device.prefer(to);
            devices.drivers.addAll(loaded);
            unwanted.clear();
            devices.drivers.stream().filter(this::isSuperseded).forEach(unwanted::add);
            devices.drivers.removeAll(unwanted);
            devices.drivers.removeIf(DriverEntry::isGone);
            devices.reconcileAll(null);
            return new SwapReport(
                device.name(), devices.statusOf(from), devices.statusOf(to), pause);
          });
    } finally {
      unwanted.forEach(loader::unload);
    }
  }

  /** Holds no lock meanwhile. Where swaps follow each other quickly, there is no speed to keep. */
  private void warmUp(
      ManagedDevice device, List<DriverEntry> loaded, Supplier<DriverEntry> choice) {
    Duration duration = managerContext.settings().warmUp();
    if (!duration.isZero() && device.isInUseWithOneDriverFor(duration)) {
      DriverEntry next = managerContext.locked(choice);
      if (loaded.contains(next)) {
        WarmUp.run(managerContext, next, duration);
      }
    }
  }

  /**
   * Says whether a driver serves no device, and nor do others from its jar, while a newer copy is
   * there.
   */
  private boolean isSuperseded(DriverEntry entry) {
    return entry.origin().unit() != null
        && devices.drivers.stream()
            .filter(sibling -> Objects.equals(sibling.origin().unit(), entry.origin().unit()))
            .allMatch(
                sibling ->
                    devices.servedBy(sibling).isEmpty()
                        && devices.drivers.stream()
                            .anyMatch(
                                other ->
                                    other.name().equals(sibling.name())
                                        && other.loadOrder > sibling.loadOrder));
  }

  private static List<DriverEntry> load(
      ManagedDevice device, String target, Supplier<List<DriverEntry>> loading) {
    try {
      return loading.get();
    } catch (RdmaException e) {
      throw device.swapFailed(target, e);
    }
  }

  private static DriverEntry currentDriver(ManagedDevice device) {
    return device
        .driver()
        .orElseThrow(
            () ->
                new RdmaException(
                    RdmaException.Kind.WRONG_STATE,
                    device.name() + " has no driver to replace: " + device.status().reason()));
  }
}
