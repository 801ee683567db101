package org.hotverbs.shell;

import java.util.stream.Stream;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Descriptor;
import org.apache.felix.service.command.Job;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DriverStatus;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import picocli.CommandLine;

/** The commands as Gogo functions. They take {@code String[]}, since Gogo would turn 007 into 7. */
@Component(
    service = GogoCommands.class,
    property = {
      "osgi.command.scope=rdma",
      "osgi.command.function=demo",
      "osgi.command.function=devices",
      "osgi.command.function=drivers",
      "osgi.command.function=add",
      "osgi.command.function=remove",
      "osgi.command.function=bind",
      "osgi.command.function=unbind",
      "osgi.command.function=swap",
      "osgi.command.function=resources",
      "osgi.command.function=events",
      "osgi.command.function=pingpong",
      "osgi.command.function=soak",
      "osgi.command.function=bench",
      "osgi.command.function=receive",
      "osgi.command.function=send",
      "osgi.command.function=completions"
    })
@SuppressWarnings(
    "SystemOut") // Gogo gives each command its own streams through System.out and System.err.
public final class GogoCommands {
  private final DeviceManager manager;

  @Activate
  public GogoCommands(@Reference DeviceManager manager) {
    this.manager = manager;
  }

  @Descriptor("run verified traffic and swap the driver under it")
  public void demo(String[] arguments) {
    run("demo", arguments);
  }

  @Descriptor("list devices")
  public void devices(String[] arguments) {
    run("devices", arguments);
  }

  @Descriptor("list drivers")
  public void drivers(String[] arguments) {
    run("drivers", arguments);
  }

  @Descriptor("plug in a software device")
  public void add(String[] arguments) {
    run("add", arguments);
  }

  @Descriptor("pull out a software device")
  public void remove(String[] arguments) {
    run("remove", arguments);
  }

  @Descriptor("give a device to a driver")
  public void bind(String[] arguments) {
    run("bind", arguments);
  }

  @Descriptor("take a device from its driver")
  public void unbind(String[] arguments) {
    run("unbind", arguments);
  }

  @Descriptor("replace a device's driver under traffic")
  public void swap(String[] arguments) {
    run("swap", arguments);
  }

  @Descriptor("list open contexts, queues and regions")
  public void resources(String[] arguments) {
    run("resources", arguments);
  }

  @Descriptor("print the life-cycle log")
  public void events(String[] arguments) {
    run("events", arguments);
  }

  @Descriptor("play either end of ibv_rc_pingpong")
  public void pingpong(String[] arguments) {
    run("pingpong", arguments);
  }

  @Descriptor("run verified traffic, with swaps")
  public void soak(String[] arguments) {
    run("soak", arguments);
  }

  @Descriptor("measure latency or bandwidth, as perftest does")
  public void bench(String[] arguments) {
    run("bench", arguments);
  }

  @Descriptor("receive files and folders")
  public void receive(String[] arguments) {
    run("receive", arguments);
  }

  @Descriptor("send files and folders")
  public void send(String[] arguments) {
    run("send", arguments);
  }

  @Descriptor("teach this session to complete the rdma commands' options, devices and drivers")
  public void completions(CommandSession session) throws Exception {
    session.put(
        "rdmaNames",
        (org.apache.felix.service.command.Function)
            (unused, arguments) ->
                Stream.concat(
                        manager.statuses().stream().map(status -> status.info().name()),
                        manager.drivers().stream().map(DriverStatus::name))
                    .distinct()
                    .toList());
    for (String name : Commands.names()) {
      CommandLine.Model.CommandSpec spec = Commands.specOf(name);
      String complete = "complete -c rdma:" + name;
      if (!spec.positionalParameters().isEmpty()) {
        session.execute(complete + " -a 'rdmaNames all'");
      }
      for (CommandLine.Model.OptionSpec option : spec.options()) {
        session.execute(
            complete
                + " -l "
                + option.longestName().substring(2)
                + (option.names().length > 1 ? " -s " + option.shortestName().substring(1) : "")
                + (option.paramLabel().equals("DEV") ? " -a 'rdmaNames all'" : ""));
      }
    }
  }

  private void run(String name, String[] arguments) {
    try {
      Commands.run(manager, name, arguments, System.out, System.err);
    } catch (CommandFailed e) {
      if (inBackground(Job.Utils.current())) {
        System.err.println(e); // Gogo drops what a background job throws.
      }
      throw e;
    }
  }

  private static boolean inBackground(@Nullable Job job) {
    return job != null && (job.status() == Job.Status.Background || inBackground(job.parent()));
  }
}
