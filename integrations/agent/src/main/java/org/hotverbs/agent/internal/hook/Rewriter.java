package org.hotverbs.agent.internal.hook;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.hotverbs.agent.internal.socket.NativeTransports;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Replaces each {@link Site}'s calls. It stays installed, since other agents have classes rewritten
 * again.
 */
final class Rewriter implements ClassFileTransformer {
  private final Set<String> classes;
  private final Set<String> rewritten = ConcurrentHashMap.newKeySet();

  Rewriter(Set<String> classes) {
    this.classes = classes;
  }

  /** The JVM drops what a transformer throws, so only this tells. */
  boolean hasRewritten(String name) {
    return rewritten.contains(name);
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> loaded,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    if (name != null && loader == null && classes.contains(name)) {
      byte[] result = rewrite(name.substring(Site.PACKAGE.length()), bytes);
      rewritten.add(name);
      return result;
    } else if (name != null && loader != null && name.endsWith("ServerSocketChannel")) {
      NativeTransports.loaded(name);
    }
    return null;
  }

  private static byte[] rewrite(String caller, byte[] bytes) {
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access,
              String method,
              String type,
              @Nullable String signature,
              String @Nullable [] exceptions) {
            return new Calls(
                caller, super.visitMethod(access, method, type, signature, exceptions));
          }
        },
        0);
    return writer.toByteArray();
  }

  private static final class Calls extends MethodVisitor {
    private final String caller;

    Calls(String caller, MethodVisitor next) {
      super(Opcodes.ASM9, next);
      this.caller = caller;
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean inInterface) {
      Site site = Survey.siteOf(caller, Site.nameOf(owner, name, descriptor));
      if (site == null) {
        super.visitMethodInsn(opcode, owner, name, descriptor, inInterface);
        return;
      }
      if (site.withCaller()) {
        super.visitVarInsn(Opcodes.ALOAD, 0);
      }
      boolean hasReceiver = opcode != Opcodes.INVOKESTATIC;
      super.visitInvokeDynamicInsn(
          site.hook(),
          site.replacement(hasReceiver),
          Linker.BOOTSTRAP,
          new Handle(
              hasReceiver ? Opcodes.H_INVOKEVIRTUAL : Opcodes.H_INVOKESTATIC,
              owner,
              name,
              descriptor,
              false));
    }
  }
}
