package org.hotverbs.itest.variant;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.concurrent.Callable;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;

/** The soft driver under another name and bid, with a hook around each call of its sessions. */
public record Intercepted(String name, int bid, Hook hook) implements Driver {
  /** Stands between the manager and a session. */
  public interface Hook {
    Object around(String method, Callable<Object> real) throws Exception;
  }

  public Intercepted(String name, int bid) {
    this(name, bid, (method, real) -> real.call());
  }

  @Override
  public int bid(DeviceInfo device) {
    return device.subsystem() == DeviceInfo.Subsystem.SOFTWARE ? bid : NO_BID;
  }

  @Override
  public Session newSession(DeviceInfo device) {
    Session real = new SoftDriver().newSession(device);
    return (Session)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Session.class},
            (proxy, method, arguments) ->
                hook.around(
                    method.getName(),
                    () -> {
                      try {
                        return method.invoke(real, arguments);
                      } catch (InvocationTargetException e) {
                        throw (Exception) e.getCause();
                      }
                    }));
  }
}
