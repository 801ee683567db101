package org.hotverbs.manager;

import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.hotverbs.rdma.DeviceEvent;

/**
 * What a manager has counted since it started.
 *
 * @param events how often each kind of event has happened
 * @param pausesUpTo for some lengths of time, how many swaps paused for at most that long
 * @param pauseSum the pauses of all swaps together
 */
public record Totals(
    Map<DeviceEvent.Kind, Long> events, SortedMap<Duration, Long> pausesUpTo, Duration pauseSum) {
  public Totals {
    events = Map.copyOf(events);
    pausesUpTo = Collections.unmodifiableSortedMap(new TreeMap<>(pausesUpTo));
  }
}
