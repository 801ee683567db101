package org.hotverbs.daemon;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.hotverbs.shell.Caller;
import org.jline.terminal.Terminal;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientSessionTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anOrdinaryEndIsLoggedWithoutAStackTrace(boolean clientHangsUp, @TempDir Path folder)
      throws Exception {
    CompletableFuture<LogRecord> logged = new CompletableFuture<>();
    Logger logger = Logger.getLogger(ClientSession.class.getName());
    logger.setLevel(Level.FINE);
    logger.setFilter(logged::complete);
    UnixDomainSocketAddress address = UnixDomainSocketAddress.of(folder.resolve("socket"));
    try (ServerSocketChannel server =
            ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address);
        SocketChannel client = SocketChannel.open(address)) {
      ClientSession session =
          new ClientSession(new Wire(server.accept()), new IdleHost(), it -> {});
      session.start();
      if (clientHangsUp) {
        client.shutdownOutput();
      } else {
        session.interrupt();
      }

      LogRecord line = logged.get(30, TimeUnit.SECONDS);
      assertEquals("a client has left", line.getMessage());
      assertNull(line.getThrown());
    } finally {
      logger.setFilter(null);
      logger.setLevel(null);
    }
  }

  private static final class IdleHost implements Daemon.Host {
    @Override
    public int run(List<String> command, Caller caller) {
      return 0;
    }

    @Override
    public void interact(Terminal terminal, Path folder, Caller.Screen screen) {}
  }
}
