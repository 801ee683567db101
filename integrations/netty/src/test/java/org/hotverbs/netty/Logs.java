package org.hotverbs.netty;

import java.util.logging.Logger;

/** Holds the loggers that the tests silence, since the JDK keeps them only weakly. */
final class Logs {
  private static final Logger LOGGER = Logger.getLogger("org.hotverbs.channel");
  private static final Logger ACCEPTOR = Logger.getLogger("io.netty.bootstrap.ServerBootstrap");

  private Logs() {}

  /** Tests lose devices, and leave while they are being accepted, on purpose. */
  static void keepOffTheConsole() {
    LOGGER.setUseParentHandlers(false);
    ACCEPTOR.setUseParentHandlers(false);
  }
}
