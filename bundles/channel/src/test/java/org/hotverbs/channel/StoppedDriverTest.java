package org.hotverbs.channel;

import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.junit.jupiter.api.Test;

/** One domain on two devices, of which one has no driver at work: its swap hangs. */
class StoppedDriverTest extends Hosts {
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final CountDownLatch goOn = new CountDownLatch(1);

  @Test
  void noCallWaitsForItAndOtherDevicesGoOn() throws Exception {
    clientHost.close();
    clientHost =
        DeviceManager.open(
            Settings.of(
                Map.of(
                    Settings.SYSFS, "/nonexistent",
                    Settings.SOFTWARE_DEVICES, "soft0=127.0.0.1:0,soft1=127.0.0.1:0",
                    Settings.MAX_PAUSE_MILLIS, "60000")),
            List.of(hangingInItsPause(Driver.class, new SoftDriver())));
    open(options().devices("soft1"), options());
    connect();
    Channel sick = client;
    Channel sickPeer = server;
    Window window = sick.offer(ByteBuffer.allocateDirect(10));
    CompletableFuture<Void> swap = inBackground(() -> clientHost.swap("soft1", "soft"));
    stopped.await();

    assertTrue(sick.trySend(message(1, 5)));
    assertTrue(sick.trySend(message(2, 50_000)));
    assertEquals(Channel.NONE, sick.poll(ByteBuffer.allocate(5)));
    assertFails(TIMEOUT, "within 20 ms", () -> sick.flush(BRIEFLY));
    assertFails(TIMEOUT, "within 20 ms", () -> sick.receive(BRIEFLY));
    CompletableFuture<Void> closed = window.closeAsync();
    CompletableFuture<Channel> late = clients.connectAsync(listener.address(), null);
    client =
        clients
            .domain()
            .createEndpoint(options().devices("soft0").build())
            .connect(listener.address());
    server = listener.accept(SOON);
    client.send(message(3, 50_000), SOON);
    assertEquals(message(3, 50_000), server.receive(SOON));
    assertFalse(swap.isDone() || closed.isDone() || late.isDone());

    goOn.countDown();
    CompletableFuture.allOf(swap, closed, late).get();
    assertEquals(message(1, 5), sickPeer.receive(SOON));
    assertEquals(message(2, 50_000), sickPeer.receive(SOON));
  }

  private <T> T hangingInItsPause(Class<T> type, T real) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (method.getName().equals("tryPause")) {
                stopped.countDown();
                goOn.await();
              }
              try {
                Object result = method.invoke(real, arguments);
                return result instanceof Session session
                    ? hangingInItsPause(Session.class, session)
                    : result;
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
