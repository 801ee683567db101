package org.hotverbs.spi;

import java.lang.management.ManagementFactory;
import java.util.function.Supplier;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/**
 * An MBean that is registered only once the JVM has an MBean server. Starting that server takes a
 * tenth of a second, and fixes the log manager before some containers have chosen theirs.
 * Thread-safe.
 */
public final class JmxRegistration implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(JmxRegistration.class.getName());
  private static final boolean HAS_JMX =
      ModuleLayer.boot().findModule("java.management").isPresent();

  private final String name;
  private final Supplier<Object> bean;
  private @Nullable String registered;
  private boolean over;

  /** The name is {@code org.hotverbs:type=TYPE}, to which a second one adds {@code copy=2}. */
  public JmxRegistration(String type, Supplier<Object> bean) {
    this.name = "org.hotverbs:type=" + type;
    this.bean = bean;
  }

  /** Registers the bean if it is time. Call it at intervals, until it returns true. */
  public synchronized boolean registerIfWatched() {
    if (HAS_JMX && !over && registered == null) {
      over =
          !Threads.attempt(
              LOG,
              "cannot register an MBean",
              () -> registered = Server.exists() ? Server.register(name, bean.get()) : null);
    }
    return !HAS_JMX || over || registered != null;
  }

  @Override
  public synchronized void close() {
    String old = registered;
    over = true;
    registered = null;
    if (old != null) {
      Threads.attempt(LOG, "cannot unregister an MBean", () -> Server.unregister(old));
    }
  }

  /** Apart, so that a runtime image without JMX never loads its classes. */
  private static final class Server {
    static boolean exists() {
      return !MBeanServerFactory.findMBeanServer(null).isEmpty();
    }

    static String register(String name, Object bean) {
      for (int copy = 1; ; copy++) {
        String free = copy == 1 ? name : name + ",copy=" + copy;
        try {
          ManagementFactory.getPlatformMBeanServer().registerMBean(bean, new ObjectName(free));
          return free;
        } catch (InstanceAlreadyExistsException taken) {
          // Another manager, or another copy of Hotverbs, has this name.
        } catch (JMException e) {
          throw new IllegalStateException(free, e);
        }
      }
    }

    static void unregister(String name) {
      try {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(new ObjectName(name));
      } catch (JMException e) {
        throw new IllegalStateException(name, e);
      }
    }
  }
}
