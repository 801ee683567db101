package org.hotverbs.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.hotverbs.netty.Rig.ANY_PORT;
import static org.hotverbs.netty.Rig.bind;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** An echo server in a JVM of its own. For each line of its input, it prints its {@link Usage}. */
@SuppressWarnings("FutureReturnValueIgnored")
final class ServerProcess implements AutoCloseable {
  final InetSocketAddress address;

  private final Process process;
  private final BufferedReader answers;

  ServerProcess() throws IOException {
    this(ServerProcess.class);
  }

  /** Runs another program, which prints its port first. */
  ServerProcess(Class<?> program, String... jvmOptions) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of(jvmOptions));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), program.getName()));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    answers = process.inputReader(UTF_8);
    address = new InetSocketAddress(ANY_PORT.getAddress(), Integer.parseInt(answers.readLine()));
  }

  /** Sends a signal, such as {@code STOP}. */
  void signal(String name) throws IOException, InterruptedException {
    assertEquals(
        0, new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor());
  }

  String readLine() throws IOException {
    return answers.readLine();
  }

  Usage usage() throws IOException {
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
    return Usage.parse(answers.readLine());
  }

  /** Has the server shut its loops down and return from {@code main}, and returns its status. */
  int stop() throws IOException, InterruptedException {
    process.getOutputStream().close();
    assertTrue(process.waitFor(30, SECONDS), "the server's JVM stays up");
    return process.exitValue();
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }

  public static void main(String[] arguments) throws IOException {
    PrintStream answers = System.out;
    System.setOut(System.err); // A logger may write there.
    EventLoopGroup loops = LoopKind.NIO.newGroup(2);
    try {
      Channel server =
          bind(
              new ServerBootstrap()
                  .group(loops)
                  .channel(HotverbsServerSocketChannel.class)
                  .childHandler(new Echo()));
      answers.println(((InetSocketAddress) server.localAddress()).getPort());
      while (System.in.read() >= 0) {
        answers.println(Usage.now());
      }
    } finally {
      loops.shutdownGracefully(0, 30, SECONDS);
    }
  }
}
