package org.hotverbs.manager.handles;

import java.util.List;
import java.util.Map;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.manager.internal.handles.Binding;
import org.hotverbs.manager.internal.handles.DeviceHandle;
import org.hotverbs.manager.internal.handles.Owner;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.Session;

/** The manager's real handles over a given session, with no life cycle and no thread of its own. */
public final class Rig {
  private static final Workers WORKERS = new Workers();
  private static final DeviceInfo DEVICE =
      DeviceInfo.builder("stub0", DeviceInfo.Subsystem.SOFTWARE)
          .ports(
              List.of(
                  new PortInfo(
                      1,
                      PortInfo.State.ACTIVE,
                      null,
                      null,
                      null,
                      null,
                      null,
                      List.of(new Gid(0, new GidAddress(0, 1), null, null)))))
          .build();
  private static final Binding.Supervisor SUPERVISOR =
      new Binding.Supervisor() {
        @Override
        public DeviceInfo info() {
          return DEVICE;
        }

        @Override
        public String driverName() {
          return "stub";
        }

        @Override
        public Map<String, Long> counters(int port) {
          return Map.of();
        }

        @Override
        public void queueFailed(String detail) {}
      };

  public final Binding binding;
  public final RdmaContext context;
  public final CompletionQueue completions;
  public final QueuePair queuePair;
  public final MemoryRegion region;

  public Rig(Session session) {
    binding = new Binding(SUPERVISOR, WORKERS, session, session.capabilities());
    context = new DeviceHandle(binding, new Owner("test")).open();
    completions = context.createCompletionQueue(8);
    queuePair =
        context.createQueuePair(
            QueuePairOptions.builder(completions).sendDepth(4).receiveDepth(4).build());
    region = context.registerUnsafe(4096, 64);
  }

  public int postReceive(long id) {
    return queuePair.post(new ReceiveBatch().receive(id, region, 0, 8));
  }
}
