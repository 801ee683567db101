package example;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.hotverbs.channel.*;
import org.hotverbs.rdma.Rdma;

public class Greeting {
  public static void main(String[] args) throws InterruptedException {
    Duration soon = Duration.ofSeconds(10);
    try (Rdma rdma = Rdma.open(); Endpoint endpoint = Endpoint.open(rdma)) {
      Listener listener = endpoint.listen(0); // on loopback, unless given an address
      Channel client = endpoint.connect("localhost", listener.address().getPort());
      Channel server = listener.accept(soon);
      client.send(StandardCharsets.UTF_8.encode("hello over a channel"), soon);
      System.out.println(StandardCharsets.UTF_8.decode(server.receive(soon)));
    }
  }
}
