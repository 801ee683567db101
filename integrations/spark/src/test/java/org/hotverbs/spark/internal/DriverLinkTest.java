package org.hotverbs.spark.internal;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.api.plugin.PluginContext;
import org.junit.jupiter.api.Test;

class DriverLinkTest {
  private final ShuffleDriver driver = new ShuffleDriver();
  private final AtomicInteger calls = new AtomicInteger();

  @Test
  void oneCallFindsAllExecutors() {
    for (int i = 0; i < 1000; i++) {
      linkOf("e" + i).register(new ServerAddress(i, -i, i % 2 == 0));
    }
    DriverLink link = linkOf("reducer");
    calls.set(0);

    assertEquals(Optional.of(new ServerAddress(0, 0, true)), link.find("e0"));
    assertEquals(Optional.of(new ServerAddress(999, -999, false)), link.find("e999"));
    assertEquals(1, calls.get());
  }

  @Test
  void executorsThatComeAndGoAreNoticed() {
    DriverLink link = linkOf("1");
    assertEquals(Optional.empty(), link.find("2"));

    linkOf("2").register(new ServerAddress(5, 6, false));
    assertEquals(5, link.find("2").orElseThrow().port());

    driver.setAddress("2", DriverLink.GONE);
    await().until(() -> link.find("2").isEmpty());
  }

  @Test
  void eachApplicationHasOneSecretOfItsOwn() {
    String[] join = {DriverLink.JOIN, "1", Wire.VERSION};

    assertEquals(linkOf("1").join(), linkOf("2").join());
    assertNotEquals(linkOf("1").join(), ((String[]) new ShuffleDriver().receive(join))[0]);
  }

  @Test
  void anExecutorOfAnotherReleaseIsRefused() {
    assertThrows(
        IllegalStateException.class,
        () -> driver.receive(new String[] {DriverLink.JOIN, "1", "0"}));
  }

  private DriverLink linkOf(String executor) {
    return new DriverLink(
        (PluginContext)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {PluginContext.class},
                (proxy, method, arguments) -> {
                  if (method.getName().equals("executorID")) {
                    return executor;
                  }
                  calls.incrementAndGet();
                  return driver.receive(arguments[0]);
                }));
  }
}
