package org.hotverbs.grpc;

import static org.hotverbs.grpc.EchoService.echo;
import static org.hotverbs.grpc.EchoService.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.ServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.InsecureFromHttp1ChannelCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;

/** gRPC's generic builders, with its shaded transport on the class path as well. */
class ProvidersTest {
  private static final ChannelCredentials CLIENT = InsecureChannelCredentials.create();
  private static final ServerCredentials SERVER = InsecureServerCredentials.create();

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void everyWayToAListedTargetOrPortLeadsOverHotverbs() throws Exception {
    rig.set(Selection.PORTS, "0");
    rig.set(Selection.TARGETS, Rig.HOST);
    callEveryWay();
    Rig.assertConnectionsOnHotverbs(8);
  }

  @Test
  void whatIsNotListedStaysOnTcp() throws Exception {
    rig.set(Selection.PORTS, "7");
    rig.set(Selection.TARGETS, Rig.HOST + ":7");
    callEveryWay();
    Rig.assertConnectionsOnHotverbs(0);
  }

  @Test
  void whatIsNotListedGetsTheBuilderThatGrpcWouldChoose() {
    for (ManagedChannelBuilder<?> client : clients(7)) {
      assertEquals(NettyChannelBuilder.class, client.getClass());
    }
    for (ServerBuilder<?> server : servers()) {
      assertEquals(NettyServerBuilder.class, server.getClass());
    }
  }

  @Test
  void anUnchangedProgramIsMovedBySettingsAloneAndEndsByItself() throws Exception {
    String output = runPlainProgram(System.getProperty("java.class.path"));
    assertTrue(output.contains("answer=hello channels=2"), output);
  }

  @Test
  void aProgramWithNoGrpcNettyStaysOnItsOwnTransportAndIsToldWhatToAdd() throws Exception {
    String output =
        runPlainProgram(
            System.getProperty("java.class.path").replaceAll(":[^:]*/grpc-netty-\\d[^:]*", ""));
    assertTrue(output.contains("answer=hello channels=0"), output);
    assertTrue(output.contains("the program has no io.grpc:grpc-netty"), output);
  }

  private static String runPlainProgram(String classPath) throws Exception {
    Process program =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-Dhotverbs.grpc.ports=0",
                "-Dhotverbs.grpc.targets=" + Rig.HOST,
                "-cp",
                classPath,
                PlainProgram.class.getName())
            .redirectErrorStream(true)
            .start();
    try {
      Rig.soon().until(() -> !program.isAlive());
      String output = String.join("\n", program.inputReader().lines().toList());
      assertEquals(0, program.exitValue(), output);
      return output;
    } finally {
      program.destroyForcibly();
    }
  }

  @Test
  void aBadListIsNamedByEveryBuilder() {
    rig.set(Selection.PORTS, "80;81");
    rig.set(Selection.TARGETS, "db:http");
    assertRefused(Selection.PORTS, () -> ServerBuilder.forPort(0));
    assertRefused(Selection.PORTS, () -> Grpc.newServerBuilderForPort(0, SERVER));
    assertRefused(Selection.TARGETS, () -> ManagedChannelBuilder.forAddress(Rig.HOST, 7));
    assertRefused(Selection.TARGETS, () -> ManagedChannelBuilder.forTarget(Rig.HOST));
    assertRefused(Selection.TARGETS, () -> Grpc.newChannelBuilder(Rig.HOST, CLIENT));
  }

  @Test
  void credentialsOfAnotherTransportDoNotSendAListedPeerOverTcp() {
    rig.set(Selection.PORTS, "0");
    rig.set(Selection.TARGETS, Rig.HOST);
    assertRefused(
        "take it out of " + Selection.TARGETS,
        () -> Grpc.newChannelBuilder(Rig.HOST, InsecureFromHttp1ChannelCredentials.create()));
    assertRefused(
        "take it out of " + Selection.PORTS,
        () -> Grpc.newServerBuilderForPort(0, new ServerCredentials() {}));
  }

  private void callEveryWay() throws Exception {
    for (ServerBuilder<?> server : servers()) {
      int port = rig.start(Loopback.only(server), EchoService.unary()).getPort();
      for (ManagedChannelBuilder<?> client : clients(port)) {
        assertArrayEquals(message(1, 9), echo(rig.open(client), message(1, 9)));
      }
    }
  }

  private static List<ServerBuilder<?>> servers() {
    return List.of(ServerBuilder.forPort(0), Grpc.newServerBuilderForPort(0, SERVER));
  }

  private static List<ManagedChannelBuilder<?>> clients(int port) {
    return List.of(
        ManagedChannelBuilder.forAddress(Rig.HOST, port).usePlaintext(),
        ManagedChannelBuilder.forTarget("dns:///" + Rig.HOST + ":" + port).usePlaintext(),
        Grpc.newChannelBuilderForAddress(Rig.HOST, port, CLIENT),
        Grpc.newChannelBuilder(Rig.HOST + ":" + port, CLIENT));
  }

  private static void assertRefused(String words, Executable builder) {
    String message = assertThrows(IllegalArgumentException.class, builder).getMessage();
    assertTrue(message.contains(words), message);
  }
}
