package org.hotverbs.agent.internal.hook;

import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.stream.Stream;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Joins a rewritten call to its hook when it first runs. The JDK cannot see the agent's classes, so
 * one small class of ours lies in its package, and passes the question on.
 */
final class Linker {
  static final List<Class<?>> HOOKS = List.of(DataHooks.class, LifeHooks.class, WaitHooks.class);

  private static final String BRIDGE = Site.PACKAGE + "HotverbsBridge";
  private static final MethodType LINK =
      MethodType.methodType(
          CallSite.class,
          MethodHandles.Lookup.class,
          String.class,
          MethodType.class,
          MethodHandle.class);

  static final Handle BOOTSTRAP =
      new Handle(Opcodes.H_INVOKESTATIC, BRIDGE, "link", LINK.toMethodDescriptorString(), false);

  private Linker() {}

  static boolean isInstalled() {
    return Class.forName(Object.class.getModule(), BRIDGE.replace('/', '.')) != null;
  }

  static void install() throws ReflectiveOperationException {
    MethodHandles.Lookup jdk =
        MethodHandles.privateLookupIn(
            Class.forName("sun.nio.ch.Net", false, null), MethodHandles.lookup());
    jdk.findStaticVarHandle(jdk.defineClass(bridge()), "linker", MethodHandle.class)
        .setVolatile(MethodHandles.lookup().findStatic(Linker.class, "link", LINK));
  }

  static CallSite link(
      MethodHandles.Lookup caller, String hook, MethodType type, MethodHandle original)
      throws ReflectiveOperationException {
    MethodType wanted = visible(type).insertParameterTypes(0, MethodHandle.class);
    for (Class<?> hooks : HOOKS) {
      if (Stream.of(hooks.getDeclaredMethods()).anyMatch(method -> method.getName().equals(hook))) {
        MethodHandle found = MethodHandles.lookup().findStatic(hooks, hook, wanted);
        return new ConstantCallSite(
            found.bindTo(original.asType(visible(original.type()))).asType(type));
      }
    }
    throw new NoSuchMethodException(hook + " for " + caller);
  }

  /** The hooks take the JDK's private classes as objects. */
  private static MethodType visible(MethodType type) {
    MethodType visible = type;
    for (int i = 0; i < type.parameterCount(); i++) {
      if (type.parameterType(i).getPackageName().equals("sun.nio.ch")) {
        visible = visible.changeParameterType(i, Object.class);
      }
    }
    return visible;
  }

  /** Makes a class whose method {@code link} calls the handle in its field {@code linker}. */
  private static byte[] bridge() {
    String handle = Type.getDescriptor(MethodHandle.class);
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    writer.visit(Opcodes.V17, Opcodes.ACC_FINAL, BRIDGE, null, "java/lang/Object", null);
    writer
        .visitField(Opcodes.ACC_STATIC | Opcodes.ACC_VOLATILE, "linker", handle, null, null)
        .visitEnd();
    MethodVisitor code =
        writer.visitMethod(Opcodes.ACC_STATIC, "link", BOOTSTRAP.getDesc(), null, null);
    code.visitCode();
    code.visitFieldInsn(Opcodes.GETSTATIC, BRIDGE, "linker", handle);
    for (int i = 0; i < LINK.parameterCount(); i++) {
      code.visitVarInsn(Opcodes.ALOAD, i);
    }
    code.visitMethodInsn(
        Opcodes.INVOKEVIRTUAL,
        Type.getInternalName(MethodHandle.class),
        "invokeExact",
        BOOTSTRAP.getDesc(),
        false);
    code.visitInsn(Opcodes.ARETURN);
    code.visitMaxs(0, 0);
    code.visitEnd();
    writer.visitEnd();
    return writer.toByteArray();
  }
}
