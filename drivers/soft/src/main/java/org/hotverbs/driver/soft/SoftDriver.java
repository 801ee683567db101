package org.hotverbs.driver.soft;

import java.lang.invoke.MethodHandles;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.hotverbs.driver.soft.packet.Datagram;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.packet.Syndrome;
import org.hotverbs.driver.soft.roce.Refusal;
import org.hotverbs.driver.soft.roce.WorkRings;
import org.hotverbs.driver.soft.shm.Attachment;
import org.hotverbs.driver.soft.shm.SharedRing;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.Reply;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Words;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;

/** Reliable-connection RoCEv2 over a UDP socket, or through shared memory on one host. */
@Component(service = Driver.class, immediate = true, configurationPid = "hotverbs")
public final class SoftDriver implements Driver {
  private static final String SHM_SETTING = "hotverbs.shm";
  private static final AtomicReference<String> WARNED_OF = new AtomicReference<>("");
  private static final int SOCKET_BUFFER_BYTES = 4 << 20;

  // No device of the manager's can have these names.
  private static final DeviceInfo SHARED_WARM_UP =
      DeviceInfo.builder("warm-up/shm", DeviceInfo.Subsystem.SOFTWARE).build();
  private static final DeviceInfo UDP_WARM_UP =
      DeviceInfo.builder("warm-up/udp", DeviceInfo.Subsystem.SOFTWARE).build();

  /** The classes that making a session does not load, and that its first packets would wait for. */
  private static final List<Class<?>> DATA_PATH =
      List.of(
          Words.class,
          Datagram.class,
          Attachment.class,
          SharedRing.class,
          Ring.class,
          Reply.class,
          WorkRings.class,
          Psn.class,
          Syndrome.class,
          Counter.class,
          Refusal.class);

  private final SecureRandom random = new SecureRandom();

  private volatile boolean sharesMemory;

  /** Takes its setting from the system properties. */
  public SoftDriver() {
    this(Map.of());
  }

  public SoftDriver(Map<String, ?> configuration) {
    sharesMemory = readSetting(configuration);
  }

  @Activate
  @Modified
  void configure(Map<String, Object> properties) {
    sharesMemory = readSetting(properties);
  }

  /** A bad value must not cost the application its device, so it is only logged. */
  private static boolean readSetting(Map<String, ?> configuration) {
    String value =
        Objects.toString(configuration.get(SHM_SETTING), System.getProperty(SHM_SETTING, ""))
            .strip();
    boolean on = value.isEmpty() || value.equalsIgnoreCase("true");
    if (!on && !value.equalsIgnoreCase("false") && !value.equals(WARNED_OF.getAndSet(value))) {
      System.getLogger(SoftDriver.class.getName())
          .log(
              System.Logger.Level.WARNING,
              "bad setting "
                  + SHM_SETTING
                  + "="
                  + value
                  + ": give true or false; it counts as false");
    }
    return on;
  }

  @Override
  public String name() {
    return "soft";
  }

  @Override
  public Optional<String> unavailableReason() {
    String system = System.getProperty("os.name");
    return "Linux".equals(system)
        ? Optional.empty()
        : Optional.of("it needs Linux's socket calls: os.name=" + system);
  }

  @Override
  public int bid(DeviceInfo device) {
    return device.subsystem() == DeviceInfo.Subsystem.SOFTWARE ? SPECIFIC_BID : NO_BID;
  }

  @Override
  public Session newSession(DeviceInfo device) {
    try {
      for (Class<?> type : DATA_PATH) {
        MethodHandles.lookup().ensureInitialized(type);
      }
    } catch (IllegalAccessException e) {
      throw new LinkageError("a class of the driver's own package is out of reach", e);
    }
    boolean udpOnly = device.name().equals(UDP_WARM_UP.name());
    return new SoftSession(device, random, SOCKET_BUFFER_BYTES, () -> sharesMemory && !udpOnly);
  }

  /** One for each wire, on loopback and a free port. */
  @Override
  public List<DeviceInfo> warmUpDevices() {
    return sharesMemory ? List.of(SHARED_WARM_UP, UDP_WARM_UP) : List.of(UDP_WARM_UP);
  }
}
