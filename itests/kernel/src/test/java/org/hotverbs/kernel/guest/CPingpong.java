package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.hotverbs.kernel.Program;

/** rdma-core's own ibv_rc_pingpong. It sleeps on events, which leaves the processors to the JVM. */
final class CPingpong {
  private CPingpong() {}

  /** Starts a server on rxe1, and returns once it listens. */
  static Program server(int port, int iterations) {
    Program server = Program.start(command(port, iterations).split(" "));
    awaitListener(port);
    return server;
  }

  /** Starts a client on rxe1, once its server listens. */
  static Program client(int port, int iterations) {
    awaitListener(port);
    return Program.start((command(port, iterations) + " 127.0.0.1").split(" "));
  }

  static void assertCompletes(Program program, int iterations) {
    assertTrue(
        program.succeed(Distribution.PATIENCE).contains("\n" + iterations + " iters in"),
        program::toString);
  }

  private static String command(int port, int iterations) {
    return "ibv_rc_pingpong -e -d rxe1 -g 1 -n " + iterations + " -p " + port;
  }

  private static void awaitListener(int port) {
    await()
        .atMost(Distribution.PATIENCE)
        .until(() -> !Program.run("ss -Hltn sport = :" + port).isBlank());
  }
}
