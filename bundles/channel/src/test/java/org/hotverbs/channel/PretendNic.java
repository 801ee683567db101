package org.hotverbs.channel;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.PortInfo;

/** Shows a host's soft1 as a RoCE NIC, whose port and memory limit a test can change. */
final class PretendNic {
  static final String NAME = "soft1";

  final Rdma rdma;
  final AtomicInteger opens = new AtomicInteger();
  volatile boolean down;
  volatile boolean registersOnlyPackets;
  volatile boolean regionsAlwaysWritable;

  /** Sees each send's bytes before the device does, and may change them. */
  volatile Consumer<ByteBuffer> wire = bytes -> {};

  /** The rights that peers have been given to any memory. */
  final List<Access> rights = new CopyOnWriteArrayList<>();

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

  private QueuePair tapped(QueuePair real) {
    return (QueuePair)
        Proxy.newProxyInstance(
            QueuePair.class.getClassLoader(),
            new Class<?>[] {QueuePair.class},
            (proxy, method, arguments) -> {
              if (arguments != null
                  && arguments[0] instanceof SendBatch batch
                  && batch.segments(0) > 0) {
                wire.accept(
                    batch
                        .memory(0, 0)
                        .buffer()
                        .slice((int) batch.offset(0, 0), batch.length(0, 0)));
              }
              try {
                return method.invoke(real, arguments);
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
      Capabilities can = real.capabilities();
      Set<Feature> features = EnumSet.copyOf(can.features());
      if (regionsAlwaysWritable) {
        features.add(Feature.REGIONS_ALWAYS_WRITABLE);
      }
      return new Capabilities(
          can.apiVersion(),
          features,
          can.maxQueueDepth(),
          can.maxCompletions(),
          can.maxSegments(),
          can.maxInlineBytes(),
          can.maxMessageBytes(),
          can.maxReadDepth());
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
                if (arguments != null
                    && arguments[arguments.length - 1] instanceof Access[] given) {
                  rights.addAll(List.of(given));
                }
                try {
                  Object result = method.invoke(context, arguments);
                  return result instanceof QueuePair pair ? tapped(pair) : result;
                } catch (InvocationTargetException e) {
                  throw e.getCause();
                }
              });
    }
  }
}
