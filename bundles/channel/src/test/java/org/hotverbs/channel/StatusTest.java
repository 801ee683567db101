package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What operators are told of channels. */
class StatusTest extends Hosts {
  private ChannelStatus status(boolean ofClient) {
    String listening = "127.0.0.1:" + listener.address().getPort();
    return Domain.channels().stream()
        .filter(it -> listening.equals(ofClient ? it.peer() : it.local()))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void bytesAreCountedAtBothEnds() throws Exception {
    connect(options());
    for (int length : new int[] {100, 1 << 20}) {
      client.send(message(1, length), SOON);
      server.receive(SOON);
    }
    assertEquals(100 + (1 << 20), status(true).sentBytes());
    assertEquals(100 + (1 << 20), status(false).receivedBytes());
    assertEquals(0, status(true).receivedBytes());
    assertEquals(status(true).local(), status(false).peer());
    assertEquals(status(true).local(), client.status().local());
    assertEquals(100 + (1 << 20), server.status().receivedBytes());
  }

  @Test
  void aReaderThatHoldsBackIsNamedAtBothEndsUntilItReads() throws Exception {
    connect(options());
    int sent = 0;
    Stall stall = null;
    while (stall == null) {
      if (client.trySend(message(sent, 4096))) {
        sent++;
      } else {
        stall = status(true).stall();
      }
    }
    assertEquals(Stall.PEER_NOT_READING, stall);
    await().atMost(SOON).until(() -> status(false).stall() == Stall.NOT_READING);
    for (int i = 0; i < sent; i++) {
      server.receive(SOON);
    }
    await().atMost(SOON).until(() -> status(true).stall() == null && status(false).stall() == null);
  }

  @Test
  void aChannelThatCouldNotConnectIsKeptAndCounted() throws Exception {
    open(options(), options());
    listener = servers.listen(0);
    int port = listener.address().getPort();
    listener.close();
    long before = Domain.connectFailures();
    assertThrows(RdmaException.class, () -> clients.connect("127.0.0.1", port));
    assertEquals(before + 1, Domain.connectFailures());
    assertEquals(Channel.State.FAILED, status(true).state());
    assertTrue(status(true).lastError().contains("nothing listens there"), status(true)::toString);
  }

  @Test
  void aCheckNamesTheStepThatFailsAndOpensNoChannel() throws Exception {
    open(options().secret("ours"), options().secret("ours"));
    listener = servers.listen(0);
    List<PathStep> steps = clients.check(listener.address());
    assertTrue(steps.stream().allMatch(PathStep::passed), steps::toString);
    assertEquals(PathStep.Kind.FULL_PACKETS, steps.get(steps.size() - 2).kind());
    assertTrue(last(steps).detail().endsWith("through shared memory"), steps::toString);
    assertEquals(
        0, Domain.channels().stream().filter(it -> it.state() != Channel.State.FAILED).count());
    try (Endpoint stranger = Endpoint.open(clientHost, options().secret("theirs").build())) {
      PathStep refused = last(stranger.check(listener.address()));
      assertEquals(List.of(PathStep.Kind.SECRET, false), List.of(refused.kind(), refused.passed()));
    }
    PathStep unknown = last(clients.check(InetSocketAddress.createUnresolved("[no address]", 1)));
    assertEquals(List.of(PathStep.Kind.NAME, false), List.of(unknown.kind(), unknown.passed()));
  }

  private static PathStep last(List<PathStep> steps) {
    return steps.get(steps.size() - 1);
  }

  @Test
  void theFlightRecorderGetsEventsWithTheirPeers(@TempDir Path folder) throws Exception {
    try (Recording recording = new Recording()) {
      recording.start();
      connect(options());
      String peer = status(true).peer();
      client.close();
      await()
          .atMost(SOON)
          .untilAsserted(
              () -> {
                recording.dump(folder.resolve("events.jfr"));
                assertEquals(
                    List.of("CLOSED", "OPENED"),
                    RecordingFile.readAllEvents(folder.resolve("events.jfr")).stream()
                        .filter(
                            it -> it.getEventType().getName().equals("org.hotverbs.ChannelEvent"))
                        .filter(it -> it.getString("peer").equals(peer))
                        .map(it -> it.getString("kind"))
                        .sorted()
                        .toList());
              });
    }
  }

  @Test
  void aChannelThatStaysWithoutALinkIsReportedAsStalled(@TempDir Path folder) throws Exception {
    try (Recording recording = new Recording()) {
      recording.start();
      connect(options().devices("soft0"));
      String peer = status(true).peer();
      serverHost.remove("soft0");
      await().atMost(SOON).until(() -> status(true).stall() == Stall.NO_LINK);
      Path file = folder.resolve("events.jfr");
      await()
          .atMost(SOON)
          .untilAsserted(
              () -> {
                recording.dump(file);
                assertEquals(
                    List.of(Stall.NO_LINK.cause()),
                    RecordingFile.readAllEvents(file).stream()
                        .filter(
                            it -> it.getEventType().getName().equals("org.hotverbs.ChannelEvent"))
                        .filter(it -> it.getString("peer").equals(peer))
                        .filter(it -> it.getString("kind").equals("STALLED"))
                        .map(it -> it.getString("detail"))
                        .toList());
              });
    }
  }

  @Test
  void theBeansShowChannelsAndDevicesAndChangeNothing() throws Exception {
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    connect(options());
    ObjectName channels = new ObjectName("org.hotverbs:type=Channels");
    ObjectName devices = new ObjectName("org.hotverbs:type=Devices");
    await().atMost(SOON).until(() -> beans.isRegistered(channels) && beans.isRegistered(devices));
    CompositeData first = ((CompositeData[]) beans.getAttribute(channels, "Channels"))[0];
    assertEquals("OPEN", first.get("state"));
    assertEquals(
        "soft0", ((CompositeData[]) beans.getAttribute(devices, "Devices"))[0].get("name"));
    for (ObjectName name : List.of(channels, devices)) {
      assertEquals(0, beans.getMBeanInfo(name).getOperations().length);
      for (MBeanAttributeInfo attribute : beans.getMBeanInfo(name).getAttributes()) {
        assertFalse(attribute.isWritable());
        assertNotNull(beans.getAttribute(name, attribute.getName()));
      }
    }
  }
}
