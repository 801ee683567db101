package org.hotverbs.agent.internal.hook;

import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Type;

/**
 * A kind of call in {@code sun.nio.ch} that goes to a method of {@link Linker#HOOKS} instead. The
 * hook gets a handle to the JDK's own method, the receiver if there is one, and the arguments.
 *
 * @param call the class, the method and its descriptor
 * @param withCaller whether the hook also gets the object that makes the call
 */
record Site(String call, String hook, boolean withCaller) {
  static final String PACKAGE = "sun/nio/ch/";

  private static final String FD = "Ljava/io/FileDescriptor;";
  private static final String BUFFER = "Ljava/nio/ByteBuffer;";
  private static final String DISPATCHER = "Lsun/nio/ch/NativeDispatcher;";
  private static final String FAMILY = "Ljava/net/ProtocolFamily;";
  private static final String OPTION = "Ljava/net/SocketOption;";
  private static final String OBJECT = "Ljava/lang/Object;";
  private static final String TRANSFER = "(JILjava/nio/channels/WritableByteChannel;)J";

  /** Where JDKs differ, two sites have one hook. */
  static final Map<String, Site> ALL =
      Stream.of(
              of("IOUtil.read(" + FD + BUFFER + "J" + DISPATCHER + ")I", "read"),
              of("IOUtil.read(" + FD + "[" + BUFFER + "II" + DISPATCHER + ")J", "readAll"),
              of("IOUtil.read(" + FD + BUFFER + "JZ" + DISPATCHER + ")I", "readAsync"),
              of("IOUtil.read(" + FD + "[" + BUFFER + "Z" + DISPATCHER + ")J", "readAllAsync"),
              of("NioSocketImpl.tryRead(" + FD + "[BII)I", "readSocket"),
              of("SocketChannelImpl.tryRead([BII)I", "readAdaptor"),
              new Site("IOUtil.write(" + FD + BUFFER + "J" + DISPATCHER + ")I", "write", true),
              new Site(
                  "IOUtil.write(" + FD + "[" + BUFFER + "II" + DISPATCHER + ")J", "writeAll", true),
              of("IOUtil.write(" + FD + BUFFER + "JZ" + DISPATCHER + ")I", "writeAsync"),
              of("IOUtil.write(" + FD + "[" + BUFFER + "Z" + DISPATCHER + ")J", "writeAllAsync"),
              of("NioSocketImpl.tryWrite(" + FD + "[BII)I", "writeSocket"),
              of("SocketChannelImpl.tryWrite([BII)I", "writeAdaptor"),
              of("FileChannelImpl.transferToDirectly" + TRANSFER, "transfer"),
              of("FileChannelImpl.transferToDirect" + TRANSFER, "transfer"),
              of("Net.available(" + FD + ")I", "available"),
              of("Net.sendOOB(" + FD + "B)I", "sendUrgent"),
              of("Net.bind(" + FD + "Ljava/net/InetAddress;I)V", "bind"),
              of("Net.bind(" + FAMILY + FD + "Ljava/net/InetAddress;I)V", "bindChannel"),
              of("Net.listen(" + FD + "I)V", "listen"),
              of("Net.accept(" + FD + FD + "[Ljava/net/InetSocketAddress;)I", "accept"),
              of("Net.connect(" + FD + "Ljava/net/InetAddress;I)I", "connect"),
              of("Net.connect(" + FAMILY + FD + "Ljava/net/SocketAddress;)I", "connectChannel"),
              of("Net.setSocketOption(" + FD + OPTION + OBJECT + ")V", "setOption"),
              of("Net.setSocketOption(" + FD + FAMILY + OPTION + OBJECT + ")V", "setFamilyOption"),
              of("Net.getSocketOption(" + FD + OPTION + ")" + OBJECT, "getOption"),
              of("Net.getSocketOption(" + FD + FAMILY + OPTION + ")" + OBJECT, "getFamilyOption"),
              of("IOUtil.configureBlocking(" + FD + "Z)V", "configureBlocking"),
              of("Net.shutdown(" + FD + "I)V", "shutdown"),
              of("NativeDispatcher.preClose(" + FD + ")V", "preClose"),
              of("NativeDispatcher.preClose(" + FD + "JJ)V", "preClose"),
              of("NativeDispatcher.close(" + FD + ")V", "close"),
              of("Net.poll(" + FD + "IJ)I", "poll"),
              of("Poller.poll(IIJLjava/util/function/BooleanSupplier;)V", "pollVirtual"),
              of("Poller.stopPoll(I)V", "stopVirtual"),
              of("EPoll.ctl(IIII)I", "epollControl"),
              of("EPoll.wait(IJII)I", "epollWait"),
              of("FileDispatcherImpl.closeIntFD(I)V", "epollClose"))
          .collect(Collectors.toUnmodifiableMap(Site::call, site -> site));

  private static Site of(String call, String hook) {
    return new Site(call, hook, false);
  }

  /** Returns a call's name as {@link #ALL} has it, or null if it leaves the package. */
  static @Nullable String nameOf(String owner, String method, String descriptor) {
    return owner.startsWith(PACKAGE)
        ? owner.substring(PACKAGE.length()) + "." + method + descriptor
        : null;
  }

  /** Returns the descriptor of the call that replaces this one. */
  String replacement(boolean hasReceiver) {
    String descriptor = call.substring(call.indexOf('('));
    List<Type> arguments = new ArrayList<>(List.of(Type.getArgumentTypes(descriptor)));
    if (hasReceiver) {
      arguments.add(0, Type.getObjectType(PACKAGE + call.substring(0, call.indexOf('.'))));
    }
    if (withCaller) {
      arguments.add(Type.getType(SocketChannel.class));
    }
    return Type.getMethodDescriptor(Type.getReturnType(descriptor), arguments.toArray(Type[]::new));
  }
}
