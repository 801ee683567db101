package org.hotverbs.shell;

import org.osgi.framework.BundleContext;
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
  public ParserPreload(BundleContext context) {
    // In a container no command is waiting.
    if (context.getProperty("hotverbs.etc") != null) {
      thread.start();
    }
  }

  @Deactivate
  void stop() throws InterruptedException {
    thread.join();
  }
}
