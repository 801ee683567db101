package org.hotverbs.netty;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
/**
 * The jar is compiled against one Netty and runs on others. The JVM reports a member that is
 * missing only when a call reaches it, and Netty may swallow that error, so this checks them all.
 */
class LinkageTest {
  private static final Pattern REFERENCE =
      Pattern.compile("ref .*// +((?:io/netty|org/hotverbs/netty)[\\w/$]+)\\.\"?([^:\"]+)\"?:(\\S+)");

  @Test
  void everyMemberThatTheTransportUsesExists() throws Exception {
    StringWriter listing = new StringWriter();
    List<String> arguments = new ArrayList<>(List.of("-v", "-cp", location().toString()));
    arguments.addAll(classNames());
    PrintWriter out = new PrintWriter(listing);
    assertEquals(
        0, ToolProvider.findFirst("javap").orElseThrow().run(out, out, arguments.toArray(String[]::new)));
    List<String> missing = new ArrayList<>();
    int checked = 0;
    for (Matcher used = REFERENCE.matcher(listing.toString()); used.find(); checked++) {
      String member = used.group(2) + used.group(3);
      if (lineage(load(used.group(1))).flatMap(LinkageTest::members).noneMatch(member::equals)) {
        missing.add(used.group(1) + "." + member);
      }
    }
    assertEquals(List.of(), missing);
    assertTrue(checked > 300, "checked=" + checked);
  }

  @Test
  void everyAbstractMethodOfNettyIsImplemented() throws Exception {
    List<String> missing = new ArrayList<>();
    for (String name : classNames()) {
      Class<?> type = load(name);
      List<Method> methods =
          lineage(type).flatMap(each -> Stream.of(each.getDeclaredMethods())).toList();
      Set<String> bodies =
          methods.stream()
              .filter(method -> !Modifier.isAbstract(method.getModifiers()))
              .map(LinkageTest::signature)
              .collect(Collectors.toSet());
      if (!Modifier.isAbstract(type.getModifiers())) {
        methods.stream()
            .filter(method -> !bodies.contains(signature(method)))
            .forEach(method -> missing.add(name + " lacks " + method));
      }
    }
    assertEquals(List.of(), missing);
  }

  private static Path location() throws Exception {
    return Path.of(
        HotverbsSocketChannel.class.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  private static List<String> classNames() throws Exception {
    try (FileSystem jar =
        Files.isDirectory(location()) ? null : FileSystems.newFileSystem(location())) {
      Path root = jar == null ? location() : jar.getPath("/");
      try (Stream<Path> files = Files.walk(root.resolve("org"))) {
        return files
            .map(file -> root.relativize(file).toString())
            .filter(name -> name.endsWith(".class") && !name.endsWith("-info.class"))
            .map(name -> name.replace(".class", ""))
            .toList();
      }
    }
  }

  private static Class<?> load(String name) throws ClassNotFoundException {
    return Class.forName(name.replace('/', '.'), false, LinkageTest.class.getClassLoader());
  }

  private static Stream<Class<?>> lineage(Class<?> type) {
    return Stream.concat(
        Stream.of(type),
        Stream.concat(Stream.of(type.getSuperclass()), Stream.of(type.getInterfaces()))
            .filter(Objects::nonNull)
            .flatMap(LinkageTest::lineage));
  }

  private static Stream<String> members(Class<?> type) {
    return Stream.of(
            Stream.of(type.getDeclaredMethods()).map(LinkageTest::signature),
            Stream.of(type.getDeclaredConstructors())
                .map(made -> "<init>" + descriptor(void.class, made.getParameterTypes())),
            Stream.of(type.getDeclaredFields())
                .map(field -> field.getName() + field.getType().descriptorString()))
        .flatMap(each -> each);
  }

  private static String signature(Method method) {
    return method.getName() + descriptor(method.getReturnType(), method.getParameterTypes());
  }

  private static String descriptor(Class<?> result, Class<?>[] parameters) {
    return MethodType.methodType(result, parameters).descriptorString();
  }
}
