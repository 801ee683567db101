package org.hotverbs.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** The jar, in processes of its own. */
@Tag("slow")
class AgentIT {
  private static final String ALWAYS = "-Dhotverbs.upgrade=always";

  private static void assertStandsDown(Jvm jvm, String cause) throws IOException {
    jvm.ask("connect", jvm.ask("serve", 0));
    assertEquals(0, jvm.ask("call", 100));
    assertEquals(1, jvm.notices().size(), jvm.notices().toString());
    String notice = jvm.notices().get(0);
    assertTrue(
        notice.startsWith("hotverbs-agent: all connections stay on TCP: ")
            && notice.contains(cause),
        notice);
  }

  private static void signal(Jvm jvm, String signal) throws Exception {
    assertEquals(
        0,
        new ProcessBuilder("sh", "-c", "kill -" + signal + " " + jvm.process.pid())
            .start()
            .waitFor());
  }

  @Test
  void aProgramSeesOneClassOfTheJar() throws IOException {
    try (JarFile jar = new JarFile(Jvm.JAR.toFile())) {
      assertEquals(
          List.of("META-INF/MANIFEST.MF", "org/hotverbs/agent/Agent.class"),
          jar.stream()
              .map(ZipEntry::getName)
              .filter(name -> !name.endsWith("/") && !name.startsWith("META-INF/hotverbs-agent/"))
              .toList());
    }
  }

  @Test
  void aBusyConnectionMovesAndLosesNothingAtAPauseOrAnExit() throws Exception {
    try (Jvm server = Jvm.listed("-Dhotverbs.agent.warmup.millis=0", Jvm.AGENT);
        Jvm client = Jvm.listed(ALWAYS)) {
      client.ask("connect", server.ask("serve", 0));
      client.awaitMove();
      client.ask("record", 0);
      assertEquals(1, client.ask("call", 100));

      signal(server, "STOP");
      client.type("exit", 100_000);
      assertEquals(0, client.process.waitFor());
      signal(server, "CONT");
      assertEquals(100_000, server.answer());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPeerWithoutTheAgentGetsTcp(boolean atServer) throws Exception {
    try (Jvm server = atServer ? Jvm.listed(ALWAYS) : new Jvm();
        Jvm client = atServer ? new Jvm() : Jvm.listed("-Dhotverbs.agent.warmup.millis=0")) {
      client.ask("connect", server.ask("serve", 0));
      assertEquals(0, client.ask("call", 30_000));
    }
  }

  @Test
  void aSocketThatIsNotListedStaysTheJdks() throws Exception {
    try (Jvm jvm =
        Jvm.listed(
            ALWAYS,
            "-Dhotverbs.agent.ports=1",
            "-Dhotverbs.agent.targets=localhost:1",
            "-Xlog:class+load")) {
      jvm.ask("connect", jvm.ask("serve", 0));
      assertEquals(0, jvm.ask("call", 100));
      assertTrue(jvm.notices().stream().anyMatch(line -> line.contains(".DataHooks ")));
      assertFalse(jvm.notices().stream().anyMatch(line -> line.contains(".MovableStream ")));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "-Dhotverbs.agent.ports=80;81, hotverbs.agent.ports needs a port",
    "-Dhotverbs.agent.targets=9092, hotverbs.agent.targets takes HOST",
    "-Dhotverbs.agent.spin.micros=-1, hotverbs.agent.spin.micros must be",
    "-Dhotverbs.agent.target=db, there is no setting hotverbs.agent.target;",
    "-Dhotverbs.upgrade=yes, hotverbs.upgrade must be",
    "-Djava.nio.channels.spi.SelectorProvider=sun.nio.ch.PollSelectorProvider, usual selectors"
  })
  void whatItCannotWorkWithIsNamedAndTheProgramRuns(String option, String cause)
      throws IOException {
    try (Jvm jvm = Jvm.listed(ALWAYS, option)) {
      assertStandsDown(jvm, cause);
    }
  }

  @Test
  void itSaysWhenNothingIsListed() throws IOException {
    try (Jvm jvm = new Jvm(Jvm.AGENT)) {
      assertStandsDown(jvm, "nothing is listed");
    }
  }

  @Test
  void aJdkWithAnUnknownCallIsLeftAlone(@TempDir Path patch) throws IOException {
    ClassWriter novel = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    novel.visit(Opcodes.V17, 0, "sun/nio/ch/NovelSocket", null, "java/lang/Object", null);
    MethodVisitor code =
        novel.visitMethod(Opcodes.ACC_STATIC, "skip", "(Ljava/io/FileDescriptor;)I", null, null);
    code.visitVarInsn(Opcodes.ALOAD, 0);
    code.visitMethodInsn(
        Opcodes.INVOKESTATIC, "sun/nio/ch/Net", "discard", "(Ljava/io/FileDescriptor;)I", false);
    code.visitInsn(Opcodes.IRETURN);
    code.visitMaxs(0, 0);
    Files.write(
        Files.createDirectories(patch.resolve("sun/nio/ch")).resolve("NovelSocket.class"),
        novel.toByteArray());

    try (Jvm jvm = Jvm.listed(ALWAYS, "-Xshare:off", "--patch-module=java.base=" + patch)) {
      assertStandsDown(jvm, "NovelSocket.skip calls Net.discard");
    }
  }
}
