package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's programs and commands are run, and its fragments are compiled. */
class ManualIT {
  private static final Path DOCS = Checkout.ROOT.resolve("docs");
  private static final String IMPORTS =
      Stream.of(
              "java.net",
              "java.nio",
              "java.nio.file",
              "java.time",
              "java.util",
              "org.hotverbs.channel",
              "org.hotverbs.transfer",
              "org.hotverbs.rdma",
              "org.hotverbs.rdma.cm",
              "org.hotverbs.rdma.ascend",
              "org.hotverbs.rdma.ascend.AscendWrite",
              "org.hotverbs.rdma.urma",
              "static org.hotverbs.rdma.urma.UrmaOptions.Direction",
              "static org.hotverbs.rdma.urma.UrmaOptions.PathType")
          .map(name -> "import " + name + ".*;")
          .collect(Collectors.joining());

  /** What the fragments take for granted. */
  private static final String GIVEN =
      """
      Rdma rdma; RdmaDevice device; RdmaContext context; CompletionQueue completions; QueuePair queuePair; SendBatch sends;
      MemoryRegion data, header, body, result, memory, gradients; RemoteRegion remote; QueueAddress peersAddress;
      InetAddress ownAddress; InetSocketAddress server, address; Duration timeout; long poolAddress, poolLength;
      Endpoint endpoint; javax.net.ssl.SSLContext tls; Arrivals arrivals; String token; java.nio.file.Path folder, path;
      """;

  @TempDir Path folder;

  private static List<String> blocks(String page, String language) throws IOException {
    List<String> blocks =
        Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(DOCS.resolve(page)))
            .results()
            .map(block -> block.group(1))
            .toList();
    assertFalse(blocks.isEmpty(), page);
    return blocks;
  }

  private static String jars() throws IOException {
    return Checkout.bundles().stream().map(Path::toString).collect(Collectors.joining(":"));
  }

  @Test
  void theChannelProgramRunsAndIsTheExampleProject() throws Exception {
    String program = blocks("channels.md", "java").get(0);
    assertEquals(
        "package example;\n\n" + program,
        Files.readString(DOCS.resolve("examples/class-path/src/main/java/example/Greeting.java")));
    Files.writeString(folder.resolve("Greeting.java"), program);
    assertEquals(
        new Program(0, "hello over a channel\n", ""),
        Program.start(
                folder,
                List.of(
                    System.getProperty("java.home") + "/bin/java",
                    "--enable-native-access=ALL-UNNAMED",
                    "-cp",
                    jars(),
                    "Greeting.java"))
            .finish());
  }

  @Test
  void everyFragmentCompiles() throws IOException {
    StringBuilder source =
        new StringBuilder(
            IMPORTS + "class Fragments {" + GIVEN + "void all() throws Exception {\n");
    for (String page :
        List.of("api.md", "channels.md", "security.md", "transfer.md", "urma.md", "hns-roce.md")) {
      blocks(page, "java").stream()
          .filter(block -> !block.contains("public class"))
          .forEach(block -> source.append("{\n").append(block).append("}\n"));
    }
    Path file = Files.writeString(folder.resolve("Fragments.java"), source + "}}");
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    assertEquals(
        0,
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, "-proc:none", "-cp", jars(), file.toString()),
        () -> errors.toString(StandardCharsets.UTF_8));
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    List<String> broken = new ArrayList<>();
    try (Stream<Path> docs = Files.walk(DOCS)) {
      Stream<Path> pages =
          Stream.concat(docs, Stream.of("README.md", "CHANGELOG.md").map(Checkout.ROOT::resolve));
      for (Path page : pages.filter(file -> file.toString().endsWith(".md")).toList()) {
        Matcher link =
            Pattern.compile("]\\((?!https?:)([^)#]*)#?([^)]*)\\)").matcher(Files.readString(page));
        while (link.find()) {
          Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
          if (!Files.exists(target)
              || !(link.group(2).isEmpty() || anchorsOf(target).contains(link.group(2)))) {
            broken.add(page.getFileName() + link.group());
          }
        }
      }
    }
    assertEquals(List.of(), broken);
  }

  private static List<String> anchorsOf(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(
            line -> line.toLowerCase(Locale.ROOT).replaceAll("^#+ |[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  @Test
  void theFirstStepsWork() throws Exception {
    String script =
        "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
            + String.join("", blocks("getting-started.md", "sh"));
    String printed =
        Program.start(
                folder,
                List.of(
                    "env",
                    "XDG_STATE_HOME=" + folder,
                    "PATH=" + Checkout.DISTRIBUTION.resolve("bin") + ":" + System.getenv("PATH"),
                    "bash",
                    "-eo",
                    "pipefail",
                    "-c",
                    script))
            .finish()
            .succeeded()
            .out();
    assertTrue(
        printed.contains("soft1/1")
            && printed.contains("hotverbs_swaps_total{result=\"swapped\"} 1"),
        printed);
  }
}
