package org.hotverbs.spark.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;
import org.junit.jupiter.api.Test;

class RoutingClientTest {
  private final List<FetchRequest> fetches = new ArrayList<>();
  private final BlockStoreClient original =
      new ExternalBlockStoreClient(Cluster.TRANSPORT, null, false, 1000);
  private final RoutingClient client = new RoutingClient(original, fetches::add);

  @Test
  void itTakesThePlaceOfAFinalField() throws ReflectiveOperationException {
    Manager manager = new Manager(original);

    client.install(manager);

    assertSame(client, manager.blockStoreClient);
  }

  @Test
  void aSparkWithoutThatFieldIsNoticed() {
    assertThrows(NoSuchFieldException.class, () -> client.install(new Object()));
  }

  @Test
  void aJdkThatRefusesToSetTheFieldIsNoticed() {
    assertThrows(IllegalAccessException.class, () -> client.install(new FinalManager(original)));
  }

  @Test
  void onlyFetchesAreTakenFromTheOriginal() {
    client.setAppAttemptId("7");
    client.fetchBlocks("host", 1, "2", new String[] {"shuffle_0_0_0"}, null, null);

    assertEquals("7", original.getAppAttemptId());
    assertEquals(
        List.of(new FetchRequest("host", 1, "2", List.of("shuffle_0_0_0"), null, null)), fetches);
  }

  @SuppressWarnings("ClassCanBeRecord")
  private static final class Manager {
    private final BlockStoreClient blockStoreClient;

    Manager(BlockStoreClient client) {
      blockStoreClient = client;
    }
  }

  /** No JDK lets reflection set a record's field. */
  private record FinalManager(BlockStoreClient blockStoreClient) {}
}
