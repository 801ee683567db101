package org.hotverbs.channel.internal.link;

import java.util.HashMap;
import java.util.Map;

/** Lets all windows on the same bytes share their registrations. Used under the domain's lock. */
public final class RegistrationCache {
  /** A buffer keeps its memory alive and a bare address does not, so the two never share. */
  private record Key(long address, int length, boolean hasBuffer) {}

  /** A region, and the count of the windows that use it. */
  public final class Exposure {
    private final Key key;
    private final DeviceRegion region;
    private int windows;

    private Exposure(Key key, DeviceRegion region) {
      this.key = key;
      this.region = region;
    }

    public DeviceRegion region() {
      return region;
    }

    /** Lets go of the region, and then runs a task. The last window deregisters it first. */
    public void release(Runnable then) {
      if (--windows == 0) {
        shared.remove(key, this);
        region.close(then);
      } else {
        then.run();
      }
    }
  }

  private final Map<Key, Exposure> shared = new HashMap<>();

  /** Returns the region for one more window. */
  public Exposure expose(Span span) {
    Exposure exposure =
        shared.computeIfAbsent(
            new Key(span.address(), span.length(), span.buffer() != null),
            key -> new Exposure(key, new DeviceRegion(span)));
    exposure.windows++;
    return exposure;
  }
}
