package org.hotverbs.channel.internal.connect;

import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** Channel events for the Flight Recorder. */
final class FlightEvents {
  private FlightEvents() {}

  /** Loading an event class would start the recorder's machinery in every process. */
  static boolean isOn() {
    return FlightRecorder.isInitialized();
  }

  static void record(String kind, long channel, String peer, String device, String detail) {
    new Recorded(kind, channel, peer, device, detail).commit();
  }

  @Name("org.hotverbs.ChannelEvent")
  @Label("RDMA Channel Event")
  @Category("Hotverbs")
  @StackTrace(false)
  @SuppressWarnings("UnusedVariable") // The recorder reads the fields.
  private static final class Recorded extends Event {
    @Label("Kind")
    String kind;

    @Label("Channel")
    long channel;

    @Label("Peer")
    String peer;

    @Label("Device")
    String device;

    @Label("Detail")
    String detail;

    Recorded(String kind, long channel, String peer, String device, String detail) {
      this.kind = kind;
      this.channel = channel;
      this.peer = peer;
      this.device = device;
      this.detail = detail;
    }
  }
}
