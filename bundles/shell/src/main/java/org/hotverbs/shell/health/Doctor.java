package org.hotverbs.shell.health;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.hotverbs.discovery.Netdev;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Obstacle;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.Memlock;
import org.jspecify.annotations.Nullable;

/**
 * Looks for what stands in RDMA's way. It uses the words of the exceptions that applications get.
 */
public final class Doctor {
  /** The time in which error counters can rise. */
  public interface Watch {
    void pass() throws InterruptedException;
  }

  /** One queue and a few buffers already need this. */
  private static final long LEAST_MEMLOCK = 8 << 20;

  private static final long AMPLE_MEMLOCK = 1 << 30;

  /** IPv4, UDP, and the most that RoCE adds to a packet's data. */
  private static final int ROCE_HEADER_BYTES = 20 + 8 + 36;

  /**
   * A reason gives its cause, and then its fix as an order. With several drivers, each has its
   * turn.
   */
  private static final Pattern CAUSE_AND_FIX =
      Pattern.compile(
          "(.*?)[:;] ((?:run|install|in a container|bind|set|add|give|register|switch|check|choose)\\b.*?)(?:; [\\w-]+: .*)?",
          Pattern.DOTALL);

  private final DeviceManager manager;
  private final Path process;
  private final Supplier<List<Netdev>> netdevs;
  private final List<Finding> findings = new ArrayList<>();

  /** The process is its folder in {@code /proc}. */
  public Doctor(DeviceManager manager, Path process, Supplier<List<Netdev>> netdevs) {
    this.netdevs = netdevs;
    this.manager = manager;
    this.process = process;
  }

  public List<Finding> examine(Watch watch) throws IOException, InterruptedException {
    manager.rescan();
    List<DeviceStatus> devices = manager.statuses();
    List<Netdev> netdevsBefore = netdevs.get();
    boolean hasRealDevice =
        devices.stream()
            .anyMatch(device -> device.info().subsystem() != DeviceInfo.Subsystem.SOFTWARE);
    if (hasRealDevice) {
      checkMemlock();
    } else {
      add(
          Finding.Severity.NOTE,
          null,
          "the kernel has no RDMA device, so channels use shared memory on this host, and TCP to others",
          "none is needed. For an RDMA NIC, load its RDMA module; or, for Soft-RoCE, run 'modprobe rdma_rxe && rdma link add rxe0 type rxe netdev INTERFACE'"
              + couldCarrySoftRoce(netdevsBefore));
    }
    devices.forEach(this::checkDevice);
    // Other drivers lack their library on most hosts. This one has a reason only if a setting asks
    // for it.
    manager.drivers().stream()
        .filter(driver -> driver.name().equals("libfabric") && driver.reason() != null)
        .forEach(
            driver ->
                addFault(
                    Finding.Severity.ERROR,
                    null,
                    "the libfabric driver offers less than its settings ask for: ",
                    Objects.requireNonNull(driver.reason())));
    List<Reading> before = Reading.ofAllPorts(manager);
    watch.pass();
    Reading.ofAllPorts(manager).forEach(now -> checkCounters(now.earlierIn(before), now));
    List<Netdev> netdevsAfter = netdevs.get();
    for (DeviceStatus status : devices) {
      status
          .info()
          .ports()
          .forEach(port -> checkNetdev(status.info(), port, netdevsBefore, netdevsAfter));
    }
    return findings;
  }

  private static String couldCarrySoftRoce(List<Netdev> all) {
    List<String> names =
        all.stream()
            .filter(it -> it.mac() != null && it.state().equals("up"))
            .map(Netdev::name)
            .toList();
    return names.isEmpty() ? "" : " with one of these: " + String.join(", ", names);
  }

  private void checkNetdev(
      DeviceInfo device, PortInfo port, List<Netdev> earlier, List<Netdev> later) {
    Netdev now = Netdev.of(port, later).orElse(null);
    if (now == null || !"Ethernet".equals(port.linkLayer())) {
      return;
    }
    String name =
        now.name() + ", the interface of port " + port.number() + " of " + device.name() + ",";
    Integer mtu = port.mtu();
    if (mtu != null && now.mtu() < mtu + ROCE_HEADER_BYTES) {
      add(
          Finding.Severity.ERROR,
          device,
          name
              + " has an MTU of "
              + now.mtu()
              + ", which is too little for the port's packets of "
              + mtu
              + " bytes and their headers",
          "raise it to "
              + (mtu + ROCE_HEADER_BYTES)
              + " or more, or restart the program, so that the port chooses smaller packets");
    }
    Netdev before = Netdev.of(port, earlier).orElse(now);
    if (now.drops() > before.drops() || now.errors() > before.errors()) {
      add(
          Finding.Severity.WARNING,
          device,
          name
              + " is losing packets: drops +"
              + (now.drops() - before.drops())
              + ", errors +"
              + (now.errors() - before.errors()),
          "run 'ethtool -S' on it to see why. They may be those of other protocols");
    }
  }

  private void checkMemlock() throws IOException {
    Memlock memlock = Memlock.of(process);
    long bytes = memlock.bytes();
    boolean exempt = memlock.exempt();
    if (bytes < AMPLE_MEMLOCK) {
      add(
          bytes < LEAST_MEMLOCK && !exempt ? Finding.Severity.ERROR : Finding.Severity.WARNING,
          null,
          "the memlock limit is only "
              + bytes / 1024
              + " KiB, and all registered memory counts against it"
              + (exempt ? " in processes that, unlike this one, lack CAP_IPC_LOCK" : ""),
          "run 'ulimit -l unlimited', or set LimitMEMLOCK=infinity (systemd), --ulimit memlock=-1 (containers) or '* - memlock unlimited' in /etc/security/limits.conf");
    }
  }

  private void checkDevice(DeviceStatus status) {
    DeviceInfo device = status.info();
    String reason = status.reason();
    // An operator who has unbound a device does not want to use it.
    Finding.Severity severity =
        reason != null && reason.contains("unbound by an operator")
            ? Finding.Severity.WARNING
            : Finding.Severity.ERROR;
    if (reason != null) {
      addFault(severity, device, device.name() + " has no driver: ", reason);
    }
    // Many cards have a second port that nobody cabled.
    boolean hasGoodPort =
        device.ports().stream().anyMatch(port -> Obstacle.of(device, port).isEmpty());
    device
        .ports()
        .forEach(
            port ->
                Obstacle.of(device, port)
                    .ifPresent(
                        it ->
                            add(
                                hasGoodPort ? Finding.Severity.WARNING : severity,
                                device,
                                it.problem(),
                                it.fix())));
  }

  private void addFault(
      Finding.Severity severity, @Nullable DeviceInfo device, String subject, String reason) {
    Matcher parts = CAUSE_AND_FIX.matcher(reason);
    boolean split = parts.matches();
    add(
        severity,
        device,
        subject + (split ? parts.group(1) : reason),
        split ? parts.group(2) : "run 'hotverbs drivers' to see what each driver lacks");
  }

  private void checkCounters(Reading before, Reading now) {
    String port = " on port " + now.port().number() + " of " + now.device().name();
    String target = now.device().name().matches("[\\w.-]+") ? now.device().name() : "DEVICE";
    List<String> rising =
        now.errorCounters().stream().filter(counter -> now.rise(counter, before) > 0).toList();
    if (!rising.isEmpty()) {
      add(
          Finding.Severity.ERROR,
          now.device(),
          "error counters are rising"
              + port
              + ": "
              + rising.stream()
                  .map(counter -> counter + " +" + now.rise(counter, before))
                  .collect(Collectors.joining(", ")),
          (rising.stream().anyMatch(CounterNames::isLinkError)
                  ? "reseat or replace the cable and transceivers"
                  : now.device().isEfa()
                      ? "check that the peer runs, in the same availability zone, and that the security group has rules that allow all traffic from and to itself"
                      : "check the peer, and the path for loss, unequal MTUs and missing flow control (PFC, ECN)")
              + "; run 'hotverbs top' to watch");
    }
    if (!now.stuckCounters().isEmpty()) {
      add(
          Finding.Severity.WARNING,
          now.device(),
          "counters are stuck at their maximum"
              + port
              + ", and count nothing new: "
              + String.join(", ", now.stuckCounters()),
          "run 'perfquery -R -C "
              + target
              + " -P "
              + now.port().number()
              + "' (from infiniband-diags) to reset them");
    }
  }

  private void add(
      Finding.Severity severity, @Nullable DeviceInfo device, String problem, String fix) {
    findings.add(new Finding(severity, device == null ? null : device.name(), problem, fix));
  }
}
