package org.hotverbs.itest.osgi;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.conformance.End;
import org.hotverbs.itest.Checkout;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.osgi.framework.BundleContext;

/** Builds the guide's driver from the guide's text, deploys it, and swaps it. */
@ExtendWith(InFelix.class)
public class DriverGuideIT {
  @Test
  public void theMinimalDriverIsDeployedAndSwapped(BundleContext context) throws Exception {
    Framework felix = new Framework(context);
    Path jar = build(felix);
    Files.move(Files.copy(jar, felix.file("dropped.jar")), felix.file("deploy/copy.jar"));
    await()
        .atMost(End.PATIENCE)
        .until(() -> felix.manager.status("soft0").candidates().contains("copy"));
    felix.manager.bind("soft0", "copy");
    End end = End.open(felix.manager.device("soft0"), 100);
    end.queuePair().connect(end.queuePair().address());
    RemoteRegion remote = end.reach(end.memory());
    byte[] sent = end.fill(0, 10);
    end.post(new SendBatch().write(1, end.memory(), 0, 10, remote, 20));
    ClassLoader first = felix.driverLoader();

    felix.manager.swap("soft0", jar);

    end.post(new SendBatch().write(2, end.memory(), 20, 10, remote, 40));
    end.expect(1, Opcode.WRITE, 10);
    end.expect(2, Opcode.WRITE, 10);
    assertArrayEquals(sent, end.bytes(40, 10));
    assertNotSame(first, felix.driverLoader());
    felix.soak("soft0", 2, 2);
  }

  private static Path build(Framework felix) throws Exception {
    String source = Files.writeString(felix.file("CopyDriver.java"), block("java")).toString();
    String manifest = Files.writeString(felix.file("manifest"), block("manifest")).toString();
    String classes = felix.file("classes").toString();
    tool(
        "javac",
        "-d",
        classes,
        "-cp",
        Checkout.BUNDLES + "/*:" + Checkout.DISTRIBUTION + "/lib/*",
        source);
    tool("jar", "cfm", felix.file("copy.jar").toString(), manifest, "-C", classes, ".");
    return felix.file("copy.jar");
  }

  private static String block(String language) throws IOException {
    Matcher block =
        Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Checkout.ROOT.resolve("docs/writing-a-driver.md")));
    assertTrue(block.find());
    return block.group(1);
  }

  private static void tool(String name, String... arguments) throws Exception {
    Process process =
        new ProcessBuilder(
                Stream.concat(
                        Stream.of(System.getProperty("java.home") + "/bin/" + name),
                        Stream.of(arguments))
                    .toList())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, process.waitFor(), output);
  }
}
