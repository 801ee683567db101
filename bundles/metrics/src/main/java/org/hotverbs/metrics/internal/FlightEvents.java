package org.hotverbs.metrics.internal;

import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.hotverbs.rdma.DeviceEvent;

/** Device events for the Flight Recorder. */
public final class FlightEvents {
  private FlightEvents() {}

  public static void record(DeviceEvent event) {
    // Loading an event class would start the recorder's machinery in every process.
    if (FlightRecorder.isInitialized()) {
      new Recorded(event).commit();
    }
  }

  @Name("org.hotverbs.DeviceEvent")
  @Label("RDMA Device Event")
  @Category("Hotverbs")
  @StackTrace(false)
  @SuppressWarnings("UnusedVariable") // The recorder reads the fields.
  private static final class Recorded extends Event {
    @Label("Kind")
    String kind;

    @Label("Device")
    String device;

    @Label("Port")
    int port;

    @Label("Detail")
    String detail;

    Recorded(DeviceEvent event) {
      kind = event.kind().name();
      device = event.device();
      port = event.port();
      detail = event.detail();
    }
  }
}
