package org.hotverbs.netty;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects what the transport logs, as "LEVEL message". */
final class Logs extends Handler implements AutoCloseable {
  private static final Logger LOGGER = Logger.getLogger("org.hotverbs.channel");
  private static final Logger ACCEPTOR = Logger.getLogger("io.netty.bootstrap.ServerBootstrap");

  final List<String> lines = new CopyOnWriteArrayList<>();

  Logs() {
    LOGGER.addHandler(this);
  }

  /** Tests lose devices, and leave while they are being accepted, on purpose. */
  static void keepOffTheConsole() {
    LOGGER.setUseParentHandlers(false);
    ACCEPTOR.setUseParentHandlers(false);
  }

  @Override
  public void publish(LogRecord line) {
    lines.add(line.getLevel() + " " + line.getMessage());
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    LOGGER.removeHandler(this);
  }
}
