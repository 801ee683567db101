package org.hotverbs.daemon;

import org.hotverbs.shell.Commands;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;

/**
 * Loads picocli on another thread while Felix starts the drivers and the manager. Its class files
 * are too old for the launcher's class-data archive.
 */
@Component(service = {})
public final class ParserPreload {
  private final Thread thread = new Thread(Commands::parseSample, "hotverbs-preload");

  @Activate
  public ParserPreload() {
    thread.start();
  }

  @Deactivate
  void stop() throws InterruptedException {
    thread.join();
  }
}
