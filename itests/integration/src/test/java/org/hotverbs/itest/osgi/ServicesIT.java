package org.hotverbs.itest.osgi;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.conformance.End;
import org.hotverbs.itest.Outstanding;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;

/** What client bundles see. */
@ExtendWith(InFelix.class)
public class ServicesIT {
  @Test
  public void eachBoundDeviceIsAService(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    String filter = "(&(rdma.name=extra)(rdma.driver=soft)(rdma.guid=*)(rdma.ports.active=1))";
    felix.manager.add("extra", new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    await().until(() -> context.getServiceReferences(RdmaDevice.class, filter).size() == 1);
    new Outstanding(
            context.getService(
                context.getServiceReferences(RdmaDevice.class, filter).iterator().next()))
        .finish();
    felix.manager.remove("extra");
    await().until(() -> context.getServiceReferences(RdmaDevice.class, filter).isEmpty());
  }

  @Test
  public void aClientThatStopsHasItsResourcesClosed(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    Bundle client = startClient(context);
    RdmaDevice clients =
        client.getBundleContext().getService(context.getServiceReference(RdmaDevice.class));
    End left = End.open(clients, 8);
    Outstanding others = new Outstanding(felix.device);
    assertEquals(
        4,
        felix.manager.resources().stream()
            .filter(resource -> resource.owner().startsWith("client ["))
            .count());

    List<QueuePair.State> seenByTask = new ArrayList<>();
    client
        .getBundleContext()
        .getService(context.getServiceReference(Rdma.class))
        .whenClosed(() -> seenByTask.add(left.queuePair().state()));

    client.stop();

    assertEquals(List.of(QueuePair.State.UNCONNECTED), seenByTask);
    assertEquals(QueuePair.State.CLOSED, left.queuePair().state());
    assertEquals(
        RdmaException.Kind.CLOSED, assertThrows(RdmaException.class, clients::open).kind());
    others.finish();
    assertEquals(List.of(), felix.manager.resources());
  }

  @Test
  public void aClientThatStopsLosesItsListenersAndDomains(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    Bundle client = startClient(context);
    Listener listener =
        Endpoint.open(client.getBundleContext().getService(context.getServiceReference(Rdma.class)))
            .listen(0);
    try (Endpoint other = Endpoint.open(felix.manager)) {
      Channel channel = other.connect(listener.address());
      listener.accept(End.PATIENCE);

      client.stop();

      assertTrue(
          assertThrows(RdmaException.class, () -> channel.receive(End.PATIENCE))
              .getMessage()
              .contains("its bundle was stopped"));
      assertEquals(listener.address(), other.listen(listener.address()).address());
    }
    assertEquals(List.of(), felix.manager.resources());
  }

  private static Bundle startClient(BundleContext context) throws Exception {
    Manifest manifest =
        new Manifest(
            new ByteArrayInputStream(
                "Manifest-Version: 1.0\nBundle-ManifestVersion: 2\nBundle-SymbolicName: client\n"
                    .getBytes(StandardCharsets.UTF_8)));
    ByteArrayOutputStream jar = new ByteArrayOutputStream();
    new JarOutputStream(jar, manifest).close();
    Bundle client = context.installBundle("client", new ByteArrayInputStream(jar.toByteArray()));
    client.start();
    return client;
  }
}
