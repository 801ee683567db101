package org.hotverbs.channel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What somebody on the fabric can do to a channel on a queue pair. */
class SealedLinkTest extends Hosts {
  private PretendNic nic;

  @Override
  boolean encrypts() {
    return true;
  }

  private void connectOnNic(ChannelOptions.Builder both) throws InterruptedException {
    nic = nic == null ? new PretendNic(clientHost) : nic;
    clients = Endpoint.open(nic.rdma, both.build());
    servers = Endpoint.open(new PretendNic(serverHost).rdma, both.build());
    connect();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theDeviceSeesPlaintextOnlyWithEncryptionOffAndNoPeerHasARightToMemory(boolean encryption)
      throws Exception {
    connectOnNic(options().encryption(encryption));
    AtomicInteger readable = new AtomicInteger();
    nic.wire =
        bytes ->
            readable.addAndGet(
                StandardCharsets.ISO_8859_1.decode(bytes).toString().contains("CARD") ? 1 : 0);
    Memory memory = clients.domain().allocate(90_000);
    memory.buffer().put(SecretTest.plaintext(10_000));
    Window window = client.offer(memory);
    client.send(SecretTest.plaintext(1), SOON);
    client.send(SecretTest.plaintext(2000), SOON);
    CompletableFuture<Void> inPlace = client.sendAsync(memory, 0, 27_000, SOON);
    for (int times : new int[] {1, 2000, 3000}) {
      assertEquals(SecretTest.plaintext(times), server.receive(SOON));
    }
    inPlace.get();
    Memory into = servers.domain().allocate(90_000);
    server.read(window.key(), 0, into, 0, 90_000).get();
    assertEquals(SecretTest.plaintext(10_000), into.buffer());
    assertEquals(List.of(PretendNic.NAME, 0L), List.of(client.device(), client.failovers()));
    assertEquals(encryption ? 0 : 4, readable.get());
    assertEquals(List.of(), nic.rights);
  }

  @ParameterizedTest
  @CsvSource({"flip, 1000", "flip, 100000", "repeat, 1000", "repeat, 100000"})
  void aPacketThatFailsDropsTheLinkAndTheChannelCarriesOnOverTls(String attack, int length)
      throws Exception {
    connectOnNic(options());
    long rejected = Domain.rejectedPackets();
    List<ByteBuffer> seen = new ArrayList<>();
    nic.wire =
        bytes -> {
          if (bytes.remaining() > 1000 && seen.size() < 2) {
            seen.add(ByteBuffer.allocate(bytes.remaining()).put(bytes.duplicate()).flip());
            if (seen.size() == 2 && attack.equals("flip")) {
              bytes.put(500, (byte) (bytes.get(500) ^ 1));
            } else if (seen.size() == 2) {
              bytes.put(seen.get(0));
            }
          }
        };
    for (int i = 0; i < 3; i++) {
      client.send(message(i, length), SOON);
      assertEquals(message(i, length), server.receive(SOON));
    }
    assertEquals(1, Domain.rejectedPackets() - rejected);
    assertEquals(1, server.failovers());
    assertTrue(
        server.status().lastError().contains("changed, repeated or forged"),
        server.status()::toString);
    assertTrue(server.status().encrypted());
  }

  @Test
  void aSwapKeepsTheKeys() throws Exception {
    connect(options());
    CompletableFuture<Void> sending =
        inBackground(
            () -> {
              for (int i = 0; i < 3000; i++) {
                client.send(mixed(i), SOON);
              }
            });
    for (int i = 0; i < 3000; i++) {
      if (i % 1000 == 500) {
        (i == 1500 ? serverHost : clientHost).swap((i == 1500 ? server : client).device(), "soft");
      }
      assertEquals(mixed(i), server.receive(SOON));
    }
    sending.get();
    assertEquals(
        List.of("shm", true, 0L),
        List.of(client.status().wire(), client.status().encrypted(), client.failovers()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDeviceWhoseRegionsAnyPeerCanWriteCarriesOnlySealedPackets(boolean encryption)
      throws Exception {
    nic = new PretendNic(clientHost);
    nic.regionsAlwaysWritable = true;
    clientHost.remove("soft0");
    connectOnNic(options().encryption(encryption));
    assertEquals(encryption ? PretendNic.NAME : "tcp", client.device());
    assertEquals(
        !encryption, client.fallback().orElse("").contains("only encrypted channels use it"));
  }
}
