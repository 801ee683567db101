package org.hotverbs.daemon;

import java.io.IOException;
import java.io.PrintStream;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToIntFunction;
import org.apache.felix.service.command.CommandProcessor;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.metrics.Metrics;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.shell.Caller;
import org.hotverbs.shell.CommandFailed;
import org.hotverbs.shell.Commands;
import org.hotverbs.shell.Installation;
import org.hotverbs.shell.Output;
import org.hotverbs.shell.QuitKey;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * Runs {@code COMMAND ARG...}, {@code -c SCRIPT} or {@code serve SOCKET} for the launcher, and
 * returns the exit status. The service has a JDK type, since the launcher sees no bundle's classes.
 */
@Component(service = ToIntFunction.class, property = "hotverbs.service=command-line")
@SuppressWarnings("SystemOut")
public final class CommandLineService implements ToIntFunction<List<String>> {
  /** Tells the launcher that this bundle was stopped under the daemon, and may come back. */
  private static final int REPLACED = -1;

  private final BundleContext context;
  private final Sessions sessions;

  private volatile @Nullable DeviceManager manager;
  private volatile @Nullable Daemon daemon;
  private volatile Installation installation = Installation.NONE;
  private volatile boolean stopped;
  // Under this object's lock, and null unless it serves.
  private @Nullable Telemetry telemetry;

  @Activate
  public CommandLineService(BundleContext context, @Reference CommandProcessor gogo) {
    this.context = context;
    sessions = new Sessions(context, gogo, () -> new Commands(manager(), installation));
  }

  @Override
  public int applyAsInt(List<String> arguments) {
    if (!arguments.get(0).equals("serve")) {
      // System.out is Gogo's own switch between sessions; passing it to a script would make a loop.
      boolean script = arguments.get(0).equals("-c");
      Caller caller =
          new Caller(
              script
                  ? new PrintStream(new java.io.FileOutputStream(java.io.FileDescriptor.out), true)
                  : System.out,
              script
                  ? new PrintStream(new java.io.FileOutputStream(java.io.FileDescriptor.err), true)
                  : System.err,
              Path.of(""),
              Caller.Screen.ofThisProcess());
      return QuitKey.during(arguments, () -> sessions.run(arguments, System.in, caller));
    }
    try {
      serve(Path.of(arguments.get(1)));
      return stopped ? REPLACED : 0;
    } catch (IOException | RdmaException | IllegalArgumentException | CommandFailed e) {
      System.err.println(new CommandFailed(CommandFailed.FAILURE, String.valueOf(e.getMessage())));
      return e instanceof IllegalArgumentException
          ? CommandFailed.WRONG_USAGE
          : CommandFailed.FAILURE;
    }
  }

  // Optional, so that an operator who stops the manager can still attach and start it.
  @Reference(cardinality = ReferenceCardinality.OPTIONAL, policy = ReferencePolicy.DYNAMIC)
  synchronized void setManager(DeviceManager started) {
    manager = started;
    if (telemetry != null) {
      telemetry.close();
      try {
        telemetry = new Telemetry(started, telemetry.metricsAddress());
      } catch (RdmaException e) {
        System.getLogger(CommandLineService.class.getName()).log(Level.ERROR, e.getMessage());
      }
    }
  }

  synchronized void unsetManager(DeviceManager gone) {
    if (gone.equals(manager)) {
      manager = null;
      if (telemetry != null) {
        telemetry.close();
      }
    }
  }

  @Reference(cardinality = ReferenceCardinality.OPTIONAL, policy = ReferencePolicy.DYNAMIC)
  void setInstallation(Installation found) {
    installation = found;
  }

  void unsetInstallation(Installation gone) {
    if (gone.equals(installation)) {
      installation = Installation.NONE;
    }
  }

  @Deactivate
  void deactivate() throws IOException {
    stopped = true;
    Daemon serving = daemon;
    if (serving != null) {
      serving.close();
    }
  }

  private void serve(Path socket) throws IOException {
    InetSocketAddress metrics = startTelemetry();
    try (Daemon serving = new Daemon(socket)) {
      daemon = serving;
      System.err.println(
          "hotverbs: serving on "
              + Output.printable(socket.toString())
              + (metrics == null ? "" : ", with metrics on port " + metrics.getPort()));
      serving.serve(sessions);
    } finally {
      stopTelemetry();
    }
  }

  /** Returns where the metrics are served, if anywhere. */
  private synchronized @Nullable InetSocketAddress startTelemetry() {
    String address = context.getProperty(Installation.METRICS_OPTION);
    telemetry =
        new Telemetry(
            manager(), address == null ? null : Addresses.parse(address, Metrics.DEFAULT_PORT));
    return telemetry.metricsAddress();
  }

  private synchronized void stopTelemetry() {
    if (telemetry != null) {
      telemetry.close();
      telemetry = null;
    }
  }

  private DeviceManager manager() {
    DeviceManager running = manager;
    if (running == null) {
      throw new CommandFailed(
          CommandFailed.FAILURE, "the device manager is not running; the log says why");
    }
    return running;
  }
}
