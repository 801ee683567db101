package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.kernel.Program;

/** The distribution's interactive shell, with a test at the keyboard. */
final class Shell implements AutoCloseable {
  private final Program program;

  Shell(Map<String, String> settings, Path deploy) {
    program = Distribution.start(settings, "--deploy", deploy.toString(), "shell");
  }

  /** Returns a place in the output, after which {@link #expect} is to look. */
  int mark() {
    return program.output().length();
  }

  long pid() {
    return program.pid();
  }

  String since(int mark) {
    return program.output().substring(mark);
  }

  void background(String command) {
    // Gogo says nothing of a job that fails.
    program.type("try { " + command + " } catch { echo $exception } &");
  }

  /** Runs a command that must succeed, and returns what was printed meanwhile. */
  String run(String command) {
    int mark = mark();
    // A failure skips the rest of its line.
    program.type(command + "; echo '<succeeded>'");
    program.type("echo '<ended>'");
    expect(mark, "<ended>");
    String output = since(mark);
    assertTrue(output.contains("<succeeded>"), () -> command + "\n" + output);
    return output;
  }

  JsonElement json(String command) {
    String output = run(command + " --json");
    Matcher document = Pattern.compile("(?ms)[\\[{]$.*^[]}]$").matcher(output);
    assertTrue(document.find(), output);
    return JsonParser.parseString(document.group());
  }

  void expect(int mark, String regex) {
    Pattern wanted = Pattern.compile(regex);
    await()
        .atMost(Distribution.PATIENCE)
        .failFast(() -> assertTrue(program.isAlive(), program::toString))
        .untilAsserted(
            () ->
                assertTrue(
                    wanted.matcher(since(mark)).find(),
                    () -> "no " + regex + " in:\n" + since(mark)));
  }

  @Override
  public void close() {
    program.succeed(Distribution.PATIENCE);
  }
}
