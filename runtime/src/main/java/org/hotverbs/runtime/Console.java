package org.hotverbs.runtime;

import java.lang.reflect.Constructor;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;

/** Hands a command, a script or the terminal to the bundles. */
final class Console {
  // Gogo registers these only together with a console that reads standard input.
  private static final Map<String, String> SCRIPT_FUNCTIONS =
      Map.of(
          "Builtin",
              "format getopt new set tac type jobs fg bg keymap setopt unsetopt complete history widget __files __directories __usage_completion",
          "Procedural", "each if not throw try until while break continue",
          "Posix", "cat echo grep sort sleep cd pwd ls head tail date wc clear less watch");

  private static final String COMMAND_LINE = "(hotverbs.service=command-line)";
  private static final int REPLACED = -1;

  private final FelixRuntime runtime;

  Console(FelixRuntime runtime) {
    this.runtime = runtime;
  }

  int run(List<String> command) throws BundleException, InterruptedException {
    ToIntFunction<List<String>> commandLine = commandLine();
    if (command.get(0).equals("shell")) {
      service("org.hotverbs.rdma.Rdma", "(objectClass=*)");
      interact();
      return 0;
    }
    if (command.get(0).equals("-c") || command.get(0).equals("serve")) {
      registerScriptFunctions();
    }
    int status = commandLine.applyAsInt(command);
    // A daemon whose bundle is updated or refreshed goes on with the next one.
    while (status == REPLACED) {
      status = runtime.awaitService(COMMAND_LINE) ? commandLine().applyAsInt(command) : 0;
    }
    return status;
  }

  private void interact() throws BundleException, InterruptedException {
    // JLine finds its terminal providers through the context class loader, which Gogo's thread
    // inherits.
    Thread.currentThread()
        .setContextClassLoader(
            runtime
                .bundle("org.jline")
                .adapt(org.osgi.framework.wiring.BundleWiring.class)
                .getClassLoader());
    runtime.bundle(FelixRuntime.GOGO_CONSOLE).start();
    runtime.awaitStop();
  }

  @SuppressWarnings("unchecked") // The shell bundle's CommandLineService has this type.
  private ToIntFunction<List<String>> commandLine() throws BundleException {
    return (ToIntFunction<List<String>>) service(ToIntFunction.class.getName(), COMMAND_LINE);
  }

  private void registerScriptFunctions() throws BundleException {
    Bundle console = runtime.bundle(FelixRuntime.GOGO_CONSOLE);
    Object processor =
        service("org.apache.felix.service.command.CommandProcessor", "(objectClass=*)");
    for (Map.Entry<String, String> group : SCRIPT_FUNCTIONS.entrySet()) {
      runtime
          .context()
          .registerService(
              Object.class,
              create(console, group.getKey(), processor),
              FrameworkUtil.asDictionary(
                  Map.of(
                      "osgi.command.scope",
                      "gogo",
                      "osgi.command.function",
                      group.getValue().split(" ", -1))));
    }
    // It turns a number or a name into the bundle that felix:stop and its kin take.
    runtime
        .bundle("org.apache.felix.gogo.runtime")
        .getBundleContext()
        .registerService(
            "org.apache.felix.service.command.Converter",
            create(console, "Converters", runtime.context()),
            null);
  }

  private static Object create(Bundle console, String type, Object argument)
      throws BundleException {
    try {
      Constructor<?> constructor =
          console.loadClass(FelixRuntime.GOGO_CONSOLE + "." + type).getConstructors()[0];
      return constructor.getParameterCount() == 0
          ? constructor.newInstance()
          : constructor.newInstance(argument);
    } catch (ReflectiveOperationException e) {
      throw new BundleException("Gogo's " + type + " cannot be loaded: " + e, e);
    }
  }

  private Object service(String type, String filter) throws BundleException {
    try {
      ServiceReference<?>[] found = runtime.context().getAllServiceReferences(type, filter);
      Object service = found == null ? null : runtime.context().getService(found[0]);
      if (service == null) {
        throw new BundleException("the device manager did not start; the cause is above");
      }
      return service;
    } catch (InvalidSyntaxException e) {
      throw new IllegalArgumentException(filter, e);
    }
  }
}
