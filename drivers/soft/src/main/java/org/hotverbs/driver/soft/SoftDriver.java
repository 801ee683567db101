package org.hotverbs.driver.soft;

import java.lang.invoke.MethodHandles;
import java.security.SecureRandom;
import java.util.List;
import java.util.Optional;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.osgi.service.component.annotations.Component;

/** Reliable-connection RoCEv2 over a UDP socket, for the devices that an operator adds. */
@Component
public final class SoftDriver implements Driver {
  private static final int SOCKET_BUFFER_BYTES = 4 << 20;

  /** The classes that making a session does not load, and that its first packets would wait for. */
  private static final List<Class<?>> DATA_PATH =
      List.of(
          Words.class,
          Packet.class,
          Ring.class,
          Reply.class,
          WorkRings.class,
          Psn.class,
          Syndrome.class,
          Counter.class,
          Refusal.class);

  private final SecureRandom random = new SecureRandom();

  public SoftDriver() {}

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
    return new SoftSession(device, random, SOCKET_BUFFER_BYTES);
  }
}
