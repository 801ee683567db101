package org.hotverbs.kernel;

import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.junit.platform.engine.TestExecutionResult.Status;

/** How one test ended in the guest. It reaches the host as a file, which survives a crash. */
record GuestResult(String name, Status status, String detail) {
  void write(Path file) {
    Properties fields = new Properties();
    fields.putAll(Map.of("name", name, "status", status.name(), "detail", detail));
    try (Writer out = Files.newBufferedWriter(file)) {
      fields.store(out, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static GuestResult read(Path file) {
    Properties fields = new Properties();
    try (Reader in = Files.newBufferedReader(file)) {
      fields.load(in);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new GuestResult(
        fields.getProperty("name"),
        Status.valueOf(fields.getProperty("status")),
        fields.getProperty("detail"));
  }
}
