package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A finished process. */
record Program(int status, String out, String err) {
  /** A process whose output goes to files. */
  record Running(Process process, Path out, Path err) {
    Program finish() throws IOException, InterruptedException {
      try {
        assertTrue(process.waitFor(2, TimeUnit.MINUTES), "the program did not end");
        return new Program(process.exitValue(), Files.readString(out), Files.readString(err));
      } finally {
        process.destroyForcibly();
      }
    }
  }

  static Running start(Path folder, List<String> command) throws IOException {
    Path out = Files.createTempFile(folder, "out", "");
    Path err = Files.createTempFile(folder, "err", "");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return new Running(builder.start(), out, err);
  }

  Program succeeded() {
    assertEquals(0, status, this::toString);
    return this;
  }
}
