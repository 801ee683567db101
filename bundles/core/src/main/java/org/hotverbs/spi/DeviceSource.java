package org.hotverbs.spi;

import java.util.List;
import org.hotverbs.rdma.device.DeviceInfo;
import org.osgi.annotation.versioning.ConsumerType;

/** A {@link Driver} that finds devices which the kernel does not list. Any thread may call it. */
@ConsumerType
public interface DeviceSource {
  /**
   * Describes them, at each scan. Their names tell them apart. They stay listed while the driver is
   * replaced, and if this throws.
   */
  List<DeviceInfo> devices();
}
