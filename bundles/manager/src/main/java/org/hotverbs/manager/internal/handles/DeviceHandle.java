package org.hotverbs.manager.internal.handles;

import java.util.Map;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;

/** A bound device as one owner sees it. */
public record DeviceHandle(Binding binding, Owner owner) implements RdmaDevice {
  @Override
  public String name() {
    return info().name();
  }

  @Override
  public String driver() {
    return binding.supervisor.driverName();
  }

  @Override
  public DeviceInfo info() {
    return binding.supervisor.info();
  }

  @Override
  public Capabilities capabilities() {
    return binding.capabilities();
  }

  @Override
  public Map<String, Long> counters(int port) {
    return binding.supervisor.counters(port);
  }

  @Override
  public RdmaContext open(ContextOptions options) {
    return binding.open(owner, options);
  }

  @Override
  public String toString() {
    return name();
  }
}
