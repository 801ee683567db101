package org.hotverbs.channel;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;

/** Shows a host's soft1 as a RoCE NIC, whose port and memory limit a test can change. */
final class PretendNic {
  static final String NAME = "soft1";

  final Rdma rdma;
  final AtomicInteger opens = new AtomicInteger();
  volatile boolean down;
  volatile boolean registersOnlyPackets;

  /** Says, for each try to open it, whether that fails. */
  volatile IntPredicate lacksMemory = attempt -> false;

  PretendNic(Rdma host) {
    UnaryOperator<RdmaDevice> shown =
        device -> device.name().equals(NAME) ? new Device(device) : device;
    rdma =
        (Rdma)
            Proxy.newProxyInstance(
                Rdma.class.getClassLoader(),
                new Class<?>[] {Rdma.class},
                (proxy, method, arguments) -> {
                  try {
                    return switch (method.getName()) {
                      case "devices" -> host.devices().stream().map(shown).toList();
                      case "device" -> shown.apply(host.device((String) arguments[0]));
                      default -> method.invoke(host, arguments);
                    };
                  } catch (InvocationTargetException e) {
                    throw e.getCause();
                  }
                });
  }

  private final class Device implements RdmaDevice {
    private final RdmaDevice real;

    Device(RdmaDevice real) {
      this.real = real;
    }

    @Override
    public String name() {
      return NAME;
    }

    @Override
    public String driver() {
      return real.driver();
    }

    @Override
    public DeviceInfo info() {
      PortInfo port = real.info().ports().get(0);
      PortInfo.State state = down ? PortInfo.State.DOWN : PortInfo.State.ACTIVE;
      return DeviceInfo.builder(NAME, DeviceInfo.Subsystem.INFINIBAND)
          .ports(
              List.of(
                  new PortInfo(1, state, null, "Ethernet", null, null, port.mtu(), port.gids())))
          .build();
    }

    @Override
    public Capabilities capabilities() {
      return real.capabilities();
    }

    @Override
    public Map<String, Long> counters(int port) {
      return real.counters(port);
    }

    @Override
    public RdmaContext open(ContextOptions options) {
      if (lacksMemory.test(opens.incrementAndGet())) {
        throw new RdmaException(RdmaException.Kind.EXHAUSTED, "raise ulimit -l");
      }
      RdmaContext context = real.open(options);
      return (RdmaContext)
          Proxy.newProxyInstance(
              RdmaContext.class.getClassLoader(),
              new Class<?>[] {RdmaContext.class},
              (proxy, method, arguments) -> {
                if (registersOnlyPackets && method.getName().equals("register")) {
                  throw new RdmaException(RdmaException.Kind.EXHAUSTED, "raise ulimit -l");
                }
                try {
                  return method.invoke(context, arguments);
                } catch (InvocationTargetException e) {
                  throw e.getCause();
                }
              });
    }
  }
}
