package org.hotverbs.manager;

import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;

/** A driver for software devices that can be bound and swapped, and carries no traffic. */
public record IdleDriver(String name, int bid, Hook hook) implements Driver {
  /** Stands between the manager and a session. */
  public interface Hook {
    Object around(String method, Callable<Object> usual) throws Exception;
  }

  public IdleDriver(String name, int bid) {
    this(name, bid, (method, usual) -> usual.call());
  }

  @Override
  public int bid(DeviceInfo device) {
    return device.subsystem() == DeviceInfo.Subsystem.SOFTWARE ? bid : NO_BID;
  }

  @Override
  public Session newSession(DeviceInfo device) {
    return session(hook);
  }

  public static Session session(Hook hook) {
    return (Session)
        Proxy.newProxyInstance(
            IdleDriver.class.getClassLoader(),
            new Class<?>[] {Session.class},
            (proxy, method, arguments) ->
                hook.around(method.getName(), () -> answer(method.getName(), arguments)));
  }

  private static Object answer(String method, Object[] arguments) {
    return switch (method) {
      case "tryPause" -> true;
      case "snapshot" -> new Snapshot("idle", 1, new byte[0]);
      case "resources" -> (AutoCloseable) () -> {};
      case "capabilities" -> new Capabilities(1, Set.of(Feature.SEND), 1, 1, 1, 0, 1, 1);
      case "describe" -> arguments[0];
      case "counters" -> Map.of();
      case "toString" -> "an idle session";
      default -> null;
    };
  }
}
