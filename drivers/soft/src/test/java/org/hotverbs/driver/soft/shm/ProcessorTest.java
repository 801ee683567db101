package org.hotverbs.driver.soft.shm;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.conformance.Tier;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProcessorTest {
  @Test
  void anUnknownProcessorIsNamedAndGetsNoGuessedSystemCall() {
    assertTrue(
        assertThrows(RdmaException.class, () -> Processor.of("mips64el"))
            .getMessage()
            .contains("os.arch=mips64el"));
  }

  @ParameterizedTest
  @CsvSource({
    "amd64, gcc",
    "aarch64, aarch64-linux-gnu-gcc",
    "ppc64le, cpp -nostdinc -I/usr/powerpc64le-linux-gnu/include"
  })
  void theNumbersAreThoseOfTheKernelsHeaders(String architecture, String compiler)
      throws Exception {
    List<String> command = new ArrayList<>(List.of(compiler.split(" ", -1)));
    Tier.requirePrograms("system call numbers", command.get(0));
    Tier.require(
        "system call numbers",
        command.size() == 1 || Files.isDirectory(Path.of(command.get(2).substring(2))),
        "linux-libc-dev-ppc64el-cross");
    assumeTrue(!compiler.equals("gcc") || System.getProperty("os.arch").equals(architecture));
    command.addAll(
        List.of(
            "-D__powerpc64__",
            "-E",
            "-P",
            "-include",
            "asm/unistd.h",
            "-include",
            "asm/socket.h",
            "-"));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    try (Writer source = process.outputWriter(StandardCharsets.US_ASCII)) {
      source.write("numbers __NR_memfd_create SO_PEERCRED\n");
    }
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.US_ASCII);
    Processor known = Processor.of(architecture);
    assertTrue(
        printed.contains("numbers " + known.memfdCreate() + " " + known.peerCredentials() + "\n"),
        printed);
  }
}
