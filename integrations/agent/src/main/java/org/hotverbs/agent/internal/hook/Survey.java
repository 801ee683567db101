package org.hotverbs.agent.internal.hook;

import java.io.IOException;
import java.io.InputStream;
import java.lang.module.ModuleReader;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Reads all of {@code sun.nio.ch} before anything is changed. One call that went past the agent
 * would lose bytes or hang, so each call that uses a descriptor must be a known one.
 */
final class Survey {
  /** The classes whose methods use descriptors. */
  private static final Pattern PRIMITIVE =
      Pattern.compile(
          "(EPoll|Poller)\\..*|(Net|IOUtil|\\w+Dispatcher(Impl)?)\\..*Ljava/io/FileDescriptor;.*");

  /** The primitives themselves, and the classes that never hold a TCP socket. */
  private static final Pattern BYSTANDER =
      Pattern.compile(
          "(Net|IOUtil|\\w+Dispatcher(Impl)?|EPoll|EPollPoller|Poller|EventFD|PollSelectorImpl|InheritedChannel"
              + "|UnixDomainSockets|Datagram\\w+|S(ink|ource)ChannelImpl|PipeImpl|SimpleAsynchronousFileChannelImpl)(\\$.*)?");

  private static final Pattern HARMLESS =
      Pattern.compile(
          "(IOUtil\\.(fdVal|newFD)|Net\\.(socket|serverSocket|localAddress|pollConnectNow|setIpSocketOption)"
              + "|EPoll\\.(create|allocatePollArray|freePollArray|getDescriptor|getEvents?)|Poller\\.pollSelector)\\(.*"
              + "|Poller\\.stopPoll\\(II\\)V");

  /** Only some JDKs have them. */
  private static final Set<String> VIRTUAL_THREAD_HOOKS = Set.of("pollVirtual", "stopVirtual");

  private final Set<String> classes = new TreeSet<>();
  private final Set<String> hooks = new HashSet<>(VIRTUAL_THREAD_HOOKS);

  private Survey() {}

  /**
   * Returns the internal names of the classes to rewrite.
   *
   * @throws IllegalStateException at the first surprise
   */
  static Set<String> classesToRewrite() throws IOException {
    Survey survey = new Survey();
    try (ModuleReader base =
        ModuleLayer.boot()
            .configuration()
            .findModule("java.base")
            .orElseThrow()
            .reference()
            .open()) {
      for (String file :
          base.list()
              .filter(name -> name.startsWith(Site.PACKAGE) && name.endsWith(".class"))
              .toList()) {
        String name = file.substring(Site.PACKAGE.length(), file.length() - ".class".length());
        if (!BYSTANDER.matcher(name).matches()) {
          try (InputStream in = base.open(file).orElseThrow()) {
            survey.read(name, in.readAllBytes());
          }
        }
      }
    }
    for (Site site : Site.ALL.values()) {
      if (!survey.hooks.contains(site.hook())) {
        throw surprise("nothing calls " + site.call());
      }
    }
    return survey.classes;
  }

  /** Returns the site of a call in a class, or null if the call stays. */
  static @Nullable Site siteOf(String caller, @Nullable String call) {
    Site site = call == null ? null : Site.ALL.get(call);
    // A file's own reads and closes use the same primitives.
    return site == null || (isFile(caller) && !site.hook().equals("transfer")) ? null : site;
  }

  private static boolean isFile(String caller) {
    return caller.startsWith("FileChannelImpl");
  }

  private void read(String name, byte[] bytes) {
    String text = new String(bytes, StandardCharsets.ISO_8859_1);
    if (!text.contains("java/io/FileDescriptor") && !text.contains("Poll")) {
      return; // Most classes are spared the parser, which is slow in a new JVM.
    }
    new ClassReader(bytes)
        .accept(
            new ClassVisitor(Opcodes.ASM9) {
              @Override
              public MethodVisitor visitMethod(
                  int access,
                  String method,
                  String type,
                  @Nullable String signature,
                  String @Nullable [] exceptions) {
                return new MethodVisitor(Opcodes.ASM9) {
                  @Override
                  public void visitMethodInsn(
                      int opcode,
                      String owner,
                      String called,
                      String descriptor,
                      boolean inInterface) {
                    check(
                        name,
                        method,
                        (access & Opcodes.ACC_STATIC) != 0,
                        Site.nameOf(owner, called, descriptor));
                  }
                };
              }
            },
            ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
  }

  private void check(String caller, String method, boolean isStatic, @Nullable String call) {
    Site site = siteOf(caller, call);
    if (site != null && (!site.withCaller() || (caller.equals("SocketChannelImpl") && !isStatic))) {
      classes.add(Site.PACKAGE + caller);
      hooks.add(site.hook());
    } else if (call != null
        && !isFile(caller)
        && PRIMITIVE.matcher(call).matches()
        && !HARMLESS.matcher(call).matches()
        && !isReplacedWhole(caller + "." + method + "(")) {
      throw surprise(caller + "." + method + " calls " + call);
    }
  }

  private static boolean isReplacedWhole(String method) {
    return Site.ALL.keySet().stream().anyMatch(call -> call.startsWith(method));
  }

  private static IllegalStateException surprise(String what) {
    return new IllegalStateException(
        "the socket code of JDK "
            + Runtime.version()
            + " differs from what this agent knows, so use a newer agent: "
            + what);
  }
}
