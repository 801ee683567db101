package org.hotverbs.manager.internal.osgi;

import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.Objects;
import org.hotverbs.ffi.Calls;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;

/**
 * Runs the manager in OSGi, with settings from the PID {@code hotverbs}, then framework properties.
 */
@Component(
    configurationPid = "hotverbs",
    service = {})
public final class ManagerComponent {
  private @Nullable RunningManager running;

  public ManagerComponent() {}

  @Activate
  @Modified
  synchronized void configure(BundleContext context, Map<String, Object> configuration) {
    try {
      Settings settings =
          Settings.from(key -> Objects.toString(configuration.get(key), context.getProperty(key)));
      if (running == null) {
        Calls.require();
        running = new RunningManager(context, settings);
      } else {
        running.configure(settings);
      }
    } catch (IllegalArgumentException | RdmaException e) {
      System.getLogger(ManagerComponent.class.getName())
          .log(Level.ERROR, e.getMessage() + (running == null ? "" : "; the old settings stay"));
    }
  }

  @Deactivate
  synchronized void deactivate() {
    if (running != null) {
      running.close();
    }
  }
}
