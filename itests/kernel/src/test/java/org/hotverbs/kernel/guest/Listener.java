package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Rdma;

/** Collects a manager's events, as an application would. */
final class Listener {
  private final List<DeviceEvent> heard = new CopyOnWriteArrayList<>();
  private int position;

  Listener(Rdma rdma) {
    rdma.subscribe(heard::add);
  }

  /** Waits for such an event, later than the one that this last returned. */
  DeviceEvent expect(DeviceEvent.Kind kind, String device) {
    while (true) {
      await()
          .alias(kind + " " + device + " after " + heard)
          .pollDelay(Duration.ZERO)
          .atMost(DriverRig.PATIENCE)
          .until(() -> heard.size() > position);
      DeviceEvent event = heard.get(position++);
      if (event.kind() == kind && event.device().equals(device)) {
        return event;
      }
    }
  }

  List<DeviceEvent> about(String device) {
    return heard.stream().filter(event -> event.device().equals(device)).toList();
  }
}
