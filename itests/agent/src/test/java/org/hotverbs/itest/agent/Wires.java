package org.hotverbs.itest.agent;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

/** Where this JVM's connections run, as a JMX client sees it. */
final class Wires {
  private Wires() {}

  /** Returns the device, or {@code tcp}, of each connection that has this port at one end. */
  static List<String> of(int port) throws JMException {
    var server = ManagementFactory.getPlatformMBeanServer();
    var name = new ObjectName("org.hotverbs:type=Channels");
    return !server.isRegistered(name)
        ? List.of()
        : Stream.of((CompositeData[]) server.getAttribute(name, "Channels"))
            .filter(
                it ->
                    (it.get("local") + " " + it.get("peer") + " ").contains(":" + port + " ")
                        && it.get("device") != null)
            .map(it -> (String) it.get("device"))
            .toList();
  }
}
