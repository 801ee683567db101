package org.hotverbs.driver.urma;

import org.hotverbs.driver.urma.Records.Endpoint;
import org.hotverbs.driver.urma.Records.Root;
import org.hotverbs.ffi.Poller;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.spi.EventSink;

/** Reads asynchronous events. Each is acknowledged at once, since a delete would wait for that. */
final class Events {
  private static final int JFC_ERR = 0;
  private static final int JFS_ERR = 1;
  private static final int JFR_ERR = 2;
  private static final int JETTY_ERR = 4;
  private static final int PORT_ACTIVE = 7;
  private static final int PORT_DOWN = 8;
  private static final int DEV_FATAL = 9;
  private static final int EID_CHANGE = 10;
  // The wake-up comes again for the rest, so a flood cannot hold the manager.
  private static final int MAX_AT_ONCE = 256;

  private Events() {}

  static void drain(Urma urma, long root, EventSink sink, Runnable wakeup) {
    try (Scratch event = new Scratch(Abi.AsyncEvent.BYTES)) {
      for (long endpoint = Raw.getLong(root + Root.FIRST_ENDPOINT);
          endpoint != 0;
          endpoint = Raw.getLong(endpoint + Endpoint.NEXT)) {
        long context = Raw.getLong(endpoint + Endpoint.URMA);
        for (int i = 0;
            i < MAX_AT_ONCE && (int) urma.getAsyncEvent.call(context, event.address()) == 0;
            i++) {
          try {
            report(event.address(), sink);
          } finally {
            urma.ackAsyncEvent.call(event.address());
          }
        }
        Poller.whenReadable(Contexts.eventDescriptor(context), wakeup);
      }
    }
  }

  private static void report(long event, EventSink sink) {
    long element = Raw.getLong(event + Abi.AsyncEvent.ELEMENT);
    switch (Raw.getInt(event + Abi.AsyncEvent.EVENT_TYPE)) {
      case JFS_ERR -> queueFailed(element + Abi.Jfs.JFS_CFG + Abi.JfsCfg.USER_CTX, "JFS_ERR", sink);
      case JFR_ERR -> queueFailed(element + Abi.Jfr.JFR_CFG + Abi.JfrCfg.USER_CTX, "JFR_ERR", sink);
      case JETTY_ERR ->
          queueFailed(element + Abi.Jetty.JETTY_CFG + Abi.JettyCfg.USER_CTX, "JETTY_ERR", sink);
      case JFC_ERR -> sink.deviceFailed("the device reported JFC_ERR, so completions were lost");
      case DEV_FATAL -> sink.deviceFailed("the device reported DEV_FATAL");
      case PORT_ACTIVE, PORT_DOWN -> sink.portChanged((int) element);
      case EID_CHANGE -> sink.portChanged(0);
      default -> {}
    }
  }

  /** A queue's user context is its queue pair's number, or 0 for a shared jfr. */
  private static void queueFailed(long userContext, String name, EventSink sink) {
    int number = (int) Raw.getLong(userContext);
    if (number == 0) {
      sink.deviceFailed("the device reported " + name + " for a shared receive queue");
    } else {
      sink.queuePairFailed(number, "the device reported " + name);
    }
  }
}
