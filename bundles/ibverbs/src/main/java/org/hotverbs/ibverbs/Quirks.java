package org.hotverbs.ibverbs;

import java.util.Optional;
import org.hotverbs.rdma.device.DeviceInfo;
import org.osgi.annotation.versioning.ConsumerType;

/** What a driver knows about its device that libibverbs does not tell. Called one at a time. */
@ConsumerType
public interface Quirks {
  /** Returns the name of the libibverbs provider, such as {@code hns}, to say what is missing. */
  default Optional<String> provider() {
    return Optional.empty();
  }

  /**
   * Says that a queue pair may still be at work after it has entered the error state, and stands
   * still only once it is reset. Such a device must keep its completions through a reset.
   */
  default boolean stopsOnlyOnReset() {
    return false;
  }

  /** Says how an operator makes the port carry packets with this many bytes of payload. */
  default String howToRaiseMtu(int bytes) {
    return "raise the MTU of the port's link";
  }

  /** Adds to a description that already has the ports' MTU. */
  default DeviceInfo describe(DeviceInfo device) {
    return device;
  }
}
