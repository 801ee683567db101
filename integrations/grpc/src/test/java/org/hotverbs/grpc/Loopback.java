package org.hotverbs.grpc;

import io.grpc.ServerBuilder;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;

/** Keeps the tests off the network: gRPC's builders for a port can only listen on every address. */
final class Loopback {
  private Loopback() {}

  static ServerBuilder<?> only(ServerBuilder<?> netty) throws ReflectiveOperationException {
    Field field = netty.getClass().getDeclaredField("listenAddresses");
    field.setAccessible(true);
    @SuppressWarnings("unchecked")
    List<SocketAddress> addresses = (List<SocketAddress>) field.get(netty);
    addresses.replaceAll(
        any -> new InetSocketAddress("127.0.0.1", ((InetSocketAddress) any).getPort()));
    return netty;
  }
}
