package org.hotverbs.shell;

import java.nio.file.Path;
import java.util.Objects;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Descriptor;
import org.apache.felix.service.command.Job;
import org.hotverbs.manager.DeviceManager;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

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
      "osgi.command.function=channels",
      "osgi.command.function=events",
      "osgi.command.function=pingpong",
      "osgi.command.function=soak",
      "osgi.command.function=bench",
      "osgi.command.function=receive",
      "osgi.command.function=send",
      "osgi.command.function=doctor",
      "osgi.command.function=conformance",
      "osgi.command.function=top",
      "osgi.command.function=metrics",
      "osgi.command.function=settings"
    })
@SuppressWarnings(
    "SystemOut") // Gogo gives each command its own streams through System.out and System.err.
public final class GogoCommands {
  private static final String ARGUMENTS = "run the command with --help to see them";

  /** Set in the sessions whose terminal is known to be JLine's. */
  private static final String INTERACTIVE = ".interactive";

  private final DeviceManager manager;
  private volatile Installation installation = Installation.NONE;

  @Activate
  public GogoCommands(@Reference DeviceManager manager) {
    this.manager = manager;
  }

  @Descriptor("run verified traffic and swap the driver under it")
  public void demo(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "demo", arguments);
  }

  @Descriptor("list devices")
  public void devices(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "devices", arguments);
  }

  @Descriptor("list drivers")
  public void drivers(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "drivers", arguments);
  }

  @Descriptor("plug in a software device")
  public void add(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "add", arguments);
  }

  @Descriptor("pull out a software device")
  public void remove(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "remove", arguments);
  }

  @Descriptor("give a device to a driver")
  public void bind(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "bind", arguments);
  }

  @Descriptor("take a device from its driver")
  public void unbind(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "unbind", arguments);
  }

  @Descriptor("replace a device's driver under traffic")
  public void swap(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "swap", arguments);
  }

  @Descriptor("list open contexts, queues and regions")
  public void resources(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "resources", arguments);
  }

  @Descriptor("list channels, and why one stalls")
  public void channels(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "channels", arguments);
  }

  @Descriptor("print the life-cycle log")
  public void events(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "events", arguments);
  }

  @Descriptor("play either end of ibv_rc_pingpong")
  public void pingpong(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "pingpong", arguments);
  }

  @Descriptor("run verified traffic, with swaps")
  public void soak(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "soak", arguments);
  }

  @Descriptor("measure latency or bandwidth, as perftest does")
  public void bench(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "bench", arguments);
  }

  @Descriptor("find what stands in RDMA's way")
  public void doctor(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "doctor", arguments);
  }

  @Descriptor("test a device, and print a report")
  public void conformance(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "conformance", arguments);
  }

  @Descriptor("show live rates and errors")
  public void top(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    org.apache.felix.service.command.Process process =
        org.apache.felix.service.command.Process.Utils.current();
    if (session.get(INTERACTIVE) != null
        && process != null
        && process.isTty(0)
        && process.isTty(1)
        && !inBackground(Job.Utils.current())) {
      QuitKey.during(session, () -> run(session, "top", arguments));
    } else {
      run(session, "top", arguments);
    }
  }

  @Descriptor("print the Prometheus page")
  public void metrics(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "metrics", arguments);
  }

  @Descriptor("show the settings, and what is wrong in their files")
  public void settings(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "settings", arguments);
  }

  @Descriptor("receive files and folders")
  public void receive(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "receive", arguments);
  }

  @Descriptor("send files and folders")
  public void send(CommandSession session, @Descriptor(ARGUMENTS) String[] arguments) {
    run(session, "send", arguments);
  }

  /** Gives a session completion and help. {@code etc/gosh_profile} calls this; it is no command. */
  public void prepare(CommandSession session) throws Exception {
    GogoCompletion.addTo(session, manager);
    session.put(INTERACTIVE, true);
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

  private void run(CommandSession session, String name, String[] arguments) {
    try {
      new Commands(manager, installation).run(name, arguments, callerOf(session));
    } catch (CommandFailed e) {
      if (inBackground(Job.Utils.current())) {
        System.err.println(e); // Gogo drops what a background job throws.
      }
      throw e;
    }
  }

  private static Caller callerOf(CommandSession session) {
    Caller.Screen screen =
        session.get(Caller.Screen.VARIABLE) instanceof Caller.Screen given
            ? given
            : Caller.Screen.ofThisProcess();
    org.apache.felix.service.command.Process process =
        org.apache.felix.service.command.Process.Utils.current();
    boolean piped = process == null || !process.isTty(1);
    boolean interactive = session.get(INTERACTIVE) != null;
    return new Caller(
        interactive ? FlushingOutput.of(System.out, session.getConsole()) : System.out,
        interactive ? FlushingOutput.of(System.err, session.getConsole()) : System.err,
        Objects.requireNonNullElse(session.currentDir(), Path.of("")),
        new Caller.Screen(
            screen.outIsTerminal() && !piped,
            screen.errIsTerminal(),
            screen.color(),
            screen.unicode()));
  }

  private static boolean inBackground(@Nullable Job job) {
    return job != null && (job.status() == Job.Status.Background || inBackground(job.parent()));
  }
}
