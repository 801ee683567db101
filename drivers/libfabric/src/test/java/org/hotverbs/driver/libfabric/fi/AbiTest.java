package org.hotverbs.driver.libfabric.fi;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.Writer;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AbiTest {
  @ParameterizedTest
  @ValueSource(strings = {"gcc", "aarch64-linux-gnu-gcc"})
  void theOffsetsAndConstantsAreThoseOfTheHeaders(String compiler) throws Exception {
    Tier.requirePrograms("libfabric", compiler);
    Tier.require("libfabric", Files.exists(Path.of("/usr/include/rdma/fabric.h")), "libfabric-dev");
    StringBuilder source = new StringBuilder();
    for (String header : List.of("fabric", "fi_cm", "fi_domain", "fi_endpoint", "fi_errno")) {
      source.append("#include <rdma/" + header + ".h>\n");
    }
    for (Field field : Abi.class.getDeclaredFields()) {
      String[] parts = field.getName().toLowerCase(Locale.ROOT).split("__", -1);
      String actual =
          parts.length == 2
              ? "offsetof(struct "
                  + (parts[0].startsWith("fid") ? "" : "fi_")
                  + parts[0]
                  + ", "
                  + parts[1]
                  + ")"
              : field.getName().startsWith("FI_") ? field.getName() : null;
      if (actual != null) {
        source.append(
            "_Static_assert((long) "
                + actual
                + " == "
                + field.getLong(null)
                + "L, \""
                + field.getName()
                + "\");\n");
      }
    }
    source.append(
        "_Static_assert(sizeof(struct fi_cq_msg_entry) == "
            + Abi.CQ_MSG_ENTRY_BYTES
            + ", \"entry\");\n");

    Process check =
        new ProcessBuilder(compiler, "-fsyntax-only", "-idirafter", "/usr/include", "-x", "c", "-")
            .redirectErrorStream(true)
            .start();
    try (Writer input = check.outputWriter(StandardCharsets.US_ASCII)) {
      input.append(source);
    }
    String errors = new String(check.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, check.waitFor(), errors);
  }
}
