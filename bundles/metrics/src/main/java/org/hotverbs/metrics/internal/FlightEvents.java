package org.hotverbs.metrics.internal;

import java.util.List;
import jdk.jfr.AnnotationElement;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.ValueDescriptor;
import org.hotverbs.rdma.DeviceEvent;

/** Device events for the Flight Recorder. */
public final class FlightEvents {
  private FlightEvents() {}

  public static void record(DeviceEvent event) {
    // Making an event type would start the recorder's machinery in every process.
    if (FlightRecorder.isInitialized()) {
      Event recorded = Type.EVENTS.newEvent();
      recorded.set(0, event.kind().name());
      recorded.set(1, event.device());
      recorded.set(2, event.port());
      recorded.set(3, event.detail());
      recorded.commit();
    }
  }

  /** A bundle's own event class would need the recorder's internals, which OSGi hides from it. */
  private static final class Type {
    static final EventFactory EVENTS =
        EventFactory.create(
            List.of(
                new AnnotationElement(Name.class, "org.hotverbs.DeviceEvent"),
                new AnnotationElement(Label.class, "RDMA Device Event"),
                new AnnotationElement(Category.class, new String[] {"Hotverbs"}),
                new AnnotationElement(StackTrace.class, false)),
            List.of(
                field(String.class, "kind", "Kind"),
                field(String.class, "device", "Device"),
                field(int.class, "port", "Port"),
                field(String.class, "detail", "Detail")));

    private static ValueDescriptor field(Class<?> type, String name, String label) {
      return new ValueDescriptor(type, name, List.of(new AnnotationElement(Label.class, label)));
    }
  }
}
