package org.hotverbs.agent;

import java.lang.management.ManagementFactory;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

/** Where this JVM's connections run, as an operator's JMX client sees it. */
final class Wires {
  /** The same tests run with no agent, and with one that never or always moves. */
  static final boolean MOVES = "always".equals(System.getProperty("hotverbs.upgrade"));

  private Wires() {}

  /** Returns how many ends of a client's connection have left TCP. */
  static long movedEnds(int clientPort) throws JMException {
    var server = ManagementFactory.getPlatformMBeanServer();
    var name = new ObjectName("org.hotverbs:type=Channels");
    if (!server.isRegistered(name)) {
      return 0;
    }
    return Stream.of((CompositeData[]) server.getAttribute(name, "Channels"))
        .filter(
            it -> (it.get("local") + " " + it.get("peer") + " ").contains(":" + clientPort + " "))
        .filter(it -> "shm".equals(it.get("wire")))
        .count();
  }
}
