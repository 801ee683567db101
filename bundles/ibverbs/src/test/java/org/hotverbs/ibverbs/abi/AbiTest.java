package org.hotverbs.ibverbs.abi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Has a C compiler check every offset and constant of this package against verbs.h and rdma_cma.h.
 */
class AbiTest {
  @TempDir Path directory;

  private record Compiled(int status, String output) {}

  @ParameterizedTest
  @ValueSource(strings = {"gcc", "aarch64-linux-gnu-gcc"})
  void everyConstantAgreesWithTheHeader(String compiler) throws Exception {
    requireCompiler(compiler);
    List<String> claims = claims();
    assertTrue(
        claims.contains("offsetof(struct ibv_context, ops.post_send) == 208"), claims::toString);
    assertTrue(claims.contains("offsetof(struct rdma_cm_id, port_num) == 348"), claims::toString);
    Compiled result = compile(compiler, claims);
    assertEquals(0, result.status(), result.output());
  }

  @Test
  void aWrongOffsetIsCaught() throws Exception {
    requireCompiler("gcc");
    Compiled result = compile("gcc", List.of("offsetof(struct ibv_wc, status) == 12"));
    assertTrue(result.output().contains("static assertion failed"), result.output());
  }

  private static void requireCompiler(String compiler) {
    Tier.requirePrograms("ABI", compiler);
    Tier.require(
        "ABI",
        Files.exists(Path.of("/usr/include/infiniband/verbs.h")),
        "the package libibverbs-dev");
    Tier.require(
        "ABI", Files.exists(Path.of("/usr/include/rdma/rdma_cma.h")), "the package librdmacm-dev");
  }

  private static List<String> claims() throws Exception {
    List<String> claims = new ArrayList<>();
    try (Stream<Path> files =
        Files.list(Path.of(Ibv.class.getResource("Ibv.class").toURI()).getParent())) {
      for (String file :
          files
              .map(path -> path.getFileName().toString())
              .filter(name -> name.matches("(Ibv|Cma|Rdma|Sockaddr).*"))
              .toList()) {
        Class<?> type =
            Class.forName(Ibv.class.getPackageName() + "." + file.replace(".class", ""));
        for (Field field : type.getFields()) {
          claims.add(claim(type, field.getName(), field.getInt(null)));
        }
      }
    }
    return claims;
  }

  private static String claim(Class<?> type, String name, int value) {
    if (type == Ibv.class) {
      return "IBV_" + name + " == " + value;
    }
    if (type == Cma.class) {
      return "RDMA_" + name + " == " + value;
    }
    String struct =
        "struct "
            + type.getSimpleName().replaceAll("(?<=.)([A-Z])", "_$1").toLowerCase(Locale.ROOT);
    return switch (name) {
      case "SIZEOF" -> "sizeof(" + struct + ") == " + value;
      case "ROOM" -> "sizeof(" + struct + ") <= " + value;
      default ->
          "offsetof("
              + struct
              + ", "
              + name.toLowerCase(Locale.ROOT).replace("__", ".")
              + ") == "
              + value;
    };
  }

  private Compiled compile(String compiler, List<String> claims) throws Exception {
    List<String> source =
        new ArrayList<>(
            List.of(
                "#include <stddef.h>",
                "#include <infiniband/verbs.h>",
                "#include <rdma/rdma_cma.h>"));
    claims.forEach(claim -> source.add("_Static_assert(" + claim + ", \"" + claim + "\");"));
    Path file = Files.write(directory.resolve("abi.c"), source);
    // A cross compiler has its own C library's headers, but shares those of rdma-core.
    ProcessBuilder command =
        new ProcessBuilder(compiler, "-fsyntax-only", "-idirafter", "/usr/include", file.toString())
            .redirectErrorStream(true);
    command.environment().put("LC_ALL", "C");
    Process process = command.start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    return new Compiled(process.waitFor(), output);
  }
}
