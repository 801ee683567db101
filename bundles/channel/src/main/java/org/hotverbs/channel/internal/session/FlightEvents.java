package org.hotverbs.channel.internal.session;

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

/** Channel events for the Flight Recorder. */
final class FlightEvents {
  private FlightEvents() {}

  /** Making an event type would start the recorder's machinery in every process. */
  static boolean isOn() {
    return FlightRecorder.isInitialized();
  }

  static void record(String kind, long channel, String peer, String device, String detail) {
    Event recorded = Type.EVENTS.newEvent();
    recorded.set(0, kind);
    recorded.set(1, channel);
    recorded.set(2, peer);
    recorded.set(3, device);
    recorded.set(4, detail);
    recorded.commit();
  }

  /** A bundle's own event class would need the recorder's internals, which OSGi hides from it. */
  private static final class Type {
    static final EventFactory EVENTS =
        EventFactory.create(
            List.of(
                new AnnotationElement(Name.class, "org.hotverbs.ChannelEvent"),
                new AnnotationElement(Label.class, "RDMA Channel Event"),
                new AnnotationElement(Category.class, new String[] {"Hotverbs"}),
                new AnnotationElement(StackTrace.class, false)),
            List.of(
                field(String.class, "kind", "Kind"),
                field(long.class, "channel", "Channel"),
                field(String.class, "peer", "Peer"),
                field(String.class, "device", "Device"),
                field(String.class, "detail", "Detail")));

    private static ValueDescriptor field(Class<?> type, String name, String label) {
      return new ValueDescriptor(type, name, List.of(new AnnotationElement(Label.class, label)));
    }
  }
}
