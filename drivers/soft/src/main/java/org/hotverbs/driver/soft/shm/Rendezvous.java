package org.hotverbs.driver.soft.shm;

import java.nio.charset.StandardCharsets;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.udp.Libc;
import org.hotverbs.driver.soft.udp.Messages;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/**
 * The system calls by which two devices of one user pass a {@link SharedRing}. A device listens on
 * an abstract Unix socket that is named after its UDP address, and so belongs to the same network
 * namespace. The ring is a memfd, which has no name and goes with its last mapping. No call waits.
 */
public final class Rendezvous {
  /** From a call that has found nobody, or nothing yet. */
  public static final int NONE = -1;

  /** Linux lets one more call than this wait. */
  static final int BACKLOG = 64;

  private static final CallSite LISTEN = function("listen");
  private static final CallSite CONNECT = function("connect");
  private static final CallSite ACCEPT = function("accept4");
  private static final CallSite SENDMSG = function("sendmsg");
  private static final CallSite RECV = function("recv");
  private static final CallSite GETEUID = function("geteuid");
  private static final CallSite GETPID = function("getpid");
  private static final CallSite FTRUNCATE = function("ftruncate");
  private static final CallSite LSEEK = function("lseek");
  private static final CallSite FCNTL = function("fcntl");
  private static final CallSite MMAP = function("mmap");
  private static final CallSite MUNMAP = function("munmap");
  private static final CallSite CLOSE = function("close");

  // Older C libraries have no memfd_create.
  private static final CallSite SYSCALL = function("syscall");

  private static final int AF_UNIX = 1;
  private static final int SOCK_SEQPACKET = 5;

  private static final int UCRED_PID = 0;
  private static final int UCRED_UID = 4;
  private static final int UCRED_BYTES = 12;
  private static final int SCM_RIGHTS = 1;
  private static final int MSG_PEEK = 2;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int MSG_CMSG_CLOEXEC = 0x40000000;
  private static final int MFD_CLOEXEC_AND_SEALING = 3;
  private static final int F_ADD_SEALS = 1033;
  private static final int F_GET_SEALS = 1034;
  private static final int F_SEAL_SHRINK = 2;
  private static final int SEAL_SIZE_AND_SEALS = 7;
  private static final int SEEK_END = 2;
  private static final int PROT_READ_WRITE = 3;
  private static final int MAP_SHARED = 1;
  private static final int ECONNREFUSED = 111;

  private Rendezvous() {}

  /** Returns a listening socket that the holdings own. */
  public static int listen(Holdings holdings, Endpoint own) {
    int socket = open(holdings);
    try {
      Errno.check("bind", withAddress(Libc.BIND, socket, own));
      Errno.check("listen", LISTEN.system(socket, BACKLOG, 0));
      return socket;
    } catch (RuntimeException | Error e) {
      holdings.closeDescriptor(socket);
      throw e;
    }
  }

  /** Returns a connection to a device, or {@link #NONE} if none listens here under that address. */
  public static int connect(Holdings holdings, Endpoint peer) {
    int socket = open(holdings);
    boolean connected = false;
    try {
      int result = withAddress(CONNECT, socket, peer);
      if (result == -ECONNREFUSED) {
        return NONE;
      }
      Errno.check("connect", result);
      requireSameUser(socket);
      connected = true;
      return socket;
    } finally {
      if (!connected) {
        holdings.closeDescriptor(socket);
      }
    }
  }

  /** Returns the next connection that waits, or {@link #NONE}. */
  public static int accept(Holdings holdings, int listener) {
    int socket = ACCEPT.system(listener, 0, 0, Libc.NONBLOCK_AND_CLOEXEC, 0, 0);
    return socket == -Errno.EAGAIN ? NONE : holdings.holdDescriptor(Errno.check("accept", socket));
  }

  static void requireSameUser(int connection) {
    int user = peerCredential(connection, UCRED_UID);
    if (user != (int) GETEUID.call()) {
      throw refusal("it belongs to another user: uid=" + Integer.toUnsignedString(user));
    }
    boolean ownProcess = peerCredential(connection, UCRED_PID) == (int) GETPID.call();
    if (ownProcess && inventsPeers()) {
      throw refusal("it may belong to another user, as this sandbox does not tell; upgrade gVisor");
    } else if (!ownProcess && UserIds.isAmbiguous(user)) {
      throw refusal(
          "it may belong to another user, as this user namespace shows all unmapped ones as uid="
              + user
              + "; run under another id");
    }
  }

  /** Before late 2025, gVisor gave the caller as every socket's peer, even where there is none. */
  private static boolean inventsPeers() {
    int lonely =
        Errno.check(
            "socket", Libc.SOCKET.system(AF_UNIX, SOCK_SEQPACKET | Libc.NONBLOCK_AND_CLOEXEC, 0));
    try {
      return peerCredential(lonely, UCRED_PID) == (int) GETPID.call();
    } finally {
      CLOSE.call(lonely);
    }
  }

  private static int peerCredential(int socket, int field) {
    try (Scratch credentials = new Scratch(UCRED_BYTES + Integer.BYTES)) {
      long length = credentials.address() + UCRED_BYTES;
      Raw.putInt(length, UCRED_BYTES);
      Errno.check(
          "getsockopt(SO_PEERCRED)",
          Libc.GETSOCKOPT.system(
              socket,
              Libc.SOL_SOCKET,
              Processor.here().peerCredentials(),
              credentials.address(),
              length,
              0));
      return Raw.getInt(credentials.address() + field);
    }
  }

  /** Makes a ring, sends it with this device's address, and returns where it is mapped. */
  public static long sendRing(Holdings holdings, int connection, Endpoint own) {
    int file;
    try (Scratch name = Scratch.of("hotverbs-ring")) {
      file =
          Errno.check(
              "memfd_create",
              SYSCALL.system(
                  Processor.here().memfdCreate(), name.address(), MFD_CLOEXEC_AND_SEALING));
    }
    try {
      Errno.check("ftruncate", FTRUNCATE.system(file, SharedRing.BYTES, 0));
      Errno.check("fcntl(F_ADD_SEALS)", FCNTL.system(file, F_ADD_SEALS, SEAL_SIZE_AND_SEALS));
      sendFile(connection, file, own);
      return map(holdings, file);
    } finally {
      CLOSE.call(file);
    }
  }

  public static void sendFile(int connection, int file, Endpoint own) {
    try (Scratch memory = new Scratch(Messages.bytes(1) + Endpoint.SOCKADDR_BYTES)) {
      Messages message = offerIn(memory);
      own.writeTo(bodyIn(memory), 0);
      message.addOption(0, Libc.SOL_SOCKET, SCM_RIGHTS, file, Integer.BYTES);
      Errno.check("sendmsg", SENDMSG.system(connection, message.header(0), MSG_NOSIGNAL));
    }
  }

  /**
   * Maps the ring that a peer has sent, and reads its address. Returns 0 if it has not come yet.
   */
  public static long receiveRing(Holdings holdings, int connection, Endpoint peer) {
    try (Scratch memory = new Scratch(Messages.bytes(1) + Endpoint.SOCKADDR_BYTES)) {
      Messages message = offerIn(memory);
      message.expectDescriptor(0);
      int bytes = Libc.RECVMSG.system(connection, message.header(0), MSG_CMSG_CLOEXEC);
      if (bytes == -Errno.EAGAIN || (bytes == 0 && !message.hasOptions(0))) {
        return 0;
      }
      Errno.check("recvmsg", bytes);
      if (!message.hasOptions(0)) {
        throw refusal("no memory came with its offer; raise ulimit -n");
      }
      int file = message.receivedOption(0);
      try {
        // Memory that shrinks under a mapping would crash the JVM.
        int seals = FCNTL.system(file, F_GET_SEALS, 0);
        if (bytes != Endpoint.SOCKADDR_BYTES
            || seals < 0
            || (seals & F_SEAL_SHRINK) == 0
            || LSEEK.call(file, 0, SEEK_END) != SharedRing.BYTES) {
          throw refusal("what it offers is not a sealed ring");
        }
        peer.readFrom(bodyIn(memory));
        return map(holdings, file);
      } finally {
        CLOSE.call(file);
      }
    }
  }

  static void unmap(Holdings holdings, long mapping) {
    holdings.release(MUNMAP, mapping, SharedRing.BYTES);
  }

  static boolean hasHungUp(int connection) {
    try (Scratch oneByte = new Scratch(1)) {
      int result = RECV.system(connection, oneByte.address(), 1, MSG_PEEK, 0, 0);
      return result <= 0 && result != -Errno.EAGAIN;
    }
  }

  private static long map(Holdings holdings, int file) {
    long mapping = MMAP.call(0, SharedRing.BYTES, PROT_READ_WRITE, MAP_SHARED, file, 0);
    if (mapping == -1) {
      throw refusal("its ring cannot be mapped; check ulimit -v and vm.max_map_count");
    }
    holdings.hold(MUNMAP, mapping, SharedRing.BYTES);
    return mapping;
  }

  private static Messages offerIn(Scratch memory) {
    Messages message = new Messages(memory.address(), 1);
    message.initialize();
    message.dropName(0);
    message.setBuffer(0, bodyIn(memory), Endpoint.SOCKADDR_BYTES);
    return message;
  }

  private static long bodyIn(Scratch memory) {
    return memory.address() + Messages.bytes(1);
  }

  private static int open(Holdings holdings) {
    return holdings.holdDescriptor(
        Errno.check(
            "socket", Libc.SOCKET.system(AF_UNIX, SOCK_SEQPACKET | Libc.NONBLOCK_AND_CLOEXEC, 0)));
  }

  private static int withAddress(CallSite call, int socket, Endpoint device) {
    byte[] name =
        String.join(
                "/",
                "\0hotverbs-soft",
                Integer.toString(SharedRing.VERSION),
                Long.toHexString(device.prefix()),
                Long.toHexString(device.interfaceId()),
                Integer.toString(device.port()))
            .getBytes(StandardCharsets.US_ASCII);
    try (Scratch address = new Scratch(Short.BYTES + name.length)) {
      Raw.putShort(address.address(), AF_UNIX);
      Raw.putBytes(address.address() + Short.BYTES, name);
      return call.system(socket, address.address(), Short.BYTES + name.length);
    }
  }

  private static RdmaException refusal(String why) {
    return new RdmaException(RdmaException.Kind.UNAVAILABLE, why);
  }

  private static CallSite function(String name) {
    return SharedLibrary.libc().function(name);
  }
}
