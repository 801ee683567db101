package org.hotverbs.manager.internal.lifecycle;

import java.util.List;

/** Brings driver code in and out. It is never called under the life cycle's lock. */
public interface DriverLoader {
  /**
   * Starts the drivers in a jar, without offering them any device. Leaves nothing behind if it
   * throws.
   */
  List<DriverEntry> load(DriverJar jar);

  /**
   * As {@link #load}, for a fresh copy of a running driver; returns none if there can be no copy.
   */
  List<DriverEntry> copy(DriverEntry original);

  /** Lets go of the code of a driver that serves no device. */
  void unload(DriverEntry entry);
}
