package org.hotverbs.manager.internal.plain;

import java.lang.module.InvalidModuleDescriptorException;
import java.lang.module.ModuleDescriptor;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.hotverbs.manager.internal.lifecycle.DriverEntry;
import org.hotverbs.manager.internal.lifecycle.DriverJar;
import org.hotverbs.manager.internal.lifecycle.DriverLoader;
import org.hotverbs.manager.internal.lifecycle.ManagerContext;
import org.hotverbs.spi.Driver;

/** Loads drivers for swaps outside OSGi, each jar in a class loader of its own. */
final class DriverJars implements DriverLoader {
  private static final String SERVICE_FILE = "META-INF/services/" + Driver.class.getName();

  private final ManagerContext managerContext;
  private final List<ClassLoader> application;

  DriverJars(ManagerContext managerContext, List<? extends Driver> installed) {
    this.managerContext = managerContext;
    application =
        Stream.<Object>concat(Stream.of(this), installed.stream())
            .map(it -> it.getClass().getClassLoader())
            .map(loader -> Objects.requireNonNullElse(loader, ClassLoader.getPlatformClassLoader()))
            .distinct()
            .toList();
  }

  @Override
  public List<DriverEntry> load(DriverJar jar) {
    Optional<ModuleDescriptor> module = moduleOf(jar);
    List<String> names = driverNames(jar, module);
    if (names.isEmpty()) {
      throw DriverJar.refusal(
          "it names no driver: list its class in " + SERVICE_FILE + ", or in module-info");
    }
    DriverClassLoader loader = new DriverClassLoader(jar, application);
    String version =
        jar.header("Bundle-Version")
            .or(() -> jar.header("Implementation-Version"))
            .or(() -> module.flatMap(ModuleDescriptor::rawVersion))
            .orElse(null);
    DriverEntry.Origin origin = new DriverEntry.Origin(version, null, 0, loader);
    return managerContext
        .workers()
        .call(
            "starting its driver",
            managerContext.settings().driverTimeout(),
            () ->
                names.stream().map(name -> new DriverEntry(create(name, loader), origin)).toList());
  }

  /** A driver on the application's own path gets a new session of the same classes. */
  @Override
  public List<DriverEntry> copy(DriverEntry original) {
    return original.origin().unit() instanceof DriverClassLoader loader
        ? load(loader.jar)
        : List.of();
  }

  /** The loader holds only heap, and goes with the last reference to its drivers. */
  @Override
  public void unload(DriverEntry entry) {}

  private static Optional<ModuleDescriptor> moduleOf(DriverJar jar) {
    try {
      return jar.entry("module-info.class").map(ByteBuffer::wrap).map(ModuleDescriptor::read);
    } catch (InvalidModuleDescriptorException e) {
      throw DriverJar.refusal("its module-info cannot be read by this JDK: " + e.getMessage());
    }
  }

  private static List<String> driverNames(DriverJar jar, Optional<ModuleDescriptor> module) {
    Stream<String> listed =
        jar.entry(SERVICE_FILE).stream()
            .flatMap(file -> new String(file, StandardCharsets.UTF_8).lines())
            .map(line -> line.replaceAll("#.*|\uFEFF", "").strip())
            .filter(name -> !name.isEmpty());
    Stream<String> provided =
        module.stream()
            .flatMap(descriptor -> descriptor.provides().stream())
            .filter(provides -> provides.service().equals(Driver.class.getName()))
            .flatMap(provides -> provides.providers().stream());
    return Stream.concat(listed, provided).distinct().toList();
  }

  private static Driver create(String name, DriverClassLoader loader) {
    if (loader.jar.entry(name.replace('.', '/') + ".class").isEmpty()) {
      throw DriverJar.refusal("it names the driver " + name + ", but has no such class");
    }
    try {
      return loader.loadClass(name).asSubclass(Driver.class).getConstructor().newInstance();
    } catch (InvocationTargetException | ExceptionInInitializerError e) {
      throw DriverJar.refusal("its start threw " + e.getCause());
    } catch (NoClassDefFoundError e) {
      throw DriverJar.refusal(
          "it needs " + e.getMessage() + ", which neither it nor the application has");
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw DriverJar.refusal(
          name + " must be a public Driver with a public constructor that takes nothing: " + e);
    } catch (LinkageError e) {
      throw DriverJar.refusal("it does not fit this JDK or this Hotverbs: " + e);
    }
  }
}
