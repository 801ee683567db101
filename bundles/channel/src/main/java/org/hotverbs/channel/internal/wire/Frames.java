package org.hotverbs.channel.internal.wire;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Frames to and from bytes: a 16-bit length, a type, and fields in network order. */
public final class Frames {
  public static final int MAX_PORTS = 64;
  public static final int LENGTH_BYTES = Short.BYTES;
  public static final int MAX_BYTES = 8192;

  private static final int MAGIC = 0x48564348; // "HVCH"
  private static final int VERSION = 1;
  private static final int MAX_REASON_CHARS = 1000;
  private static final int MAX_REMARK_CHARS = 600;
  private static final int MAX_NAME_CHARS = 24;

  private static final byte GREETING = 1;
  private static final byte HELLO = 2;
  private static final byte WELCOME = 3;
  private static final byte PROPOSAL = 4;
  private static final byte ACCEPTANCE = 5;
  private static final byte HEARTBEAT = 6;
  private static final byte BROKEN = 7;
  private static final byte FAILED = 8;
  private static final byte GOODBYE = 9;
  private static final byte MOVED = 10;

  private static final int MIN_EXTENSION_BYTES = Integer.BYTES + Long.BYTES + Short.BYTES;

  private Frames() {}

  /** Replaces the contents of a buffer of {@link #MAX_BYTES} with a frame, ready to be written. */
  public static ByteBuffer encode(Frame frame, ByteBuffer out) {
    out.clear().position(LENGTH_BYTES);
    if (frame instanceof Frame.Greeting it) {
      out.put(GREETING).putInt(MAGIC).put((byte) VERSION).put(flag(it.hasSecret())).put(it.nonce());
    } else if (frame instanceof Frame.Hello it) {
      out.put(HELLO).putInt(MAGIC).put((byte) VERSION);
      out.putLong(it.channel().getMostSignificantBits())
          .putLong(it.channel().getLeastSignificantBits())
          .put(flag(it.resumes()));
      put(out, it.parameters()).put(it.nonce()).put(it.proof());
      if (it.extensions().features() != 0) {
        put(out, it.extensions());
      }
    } else if (frame instanceof Frame.Welcome it) {
      put(out.put(WELCOME), it.parameters())
          .put(flag(it.everywhere()))
          .put((byte) it.ports().size());
      for (PortAddress port : it.ports()) {
        put(out, port.device(), MAX_NAME_CHARS)
            .put((byte) port.port())
            .put((byte) port.fabric().ordinal());
        put(out, port.address().getAddress());
      }
      out.put(it.proof());
      // A remark is found by its place after the extensions, so it needs even empty ones.
      if (it.extensions().features() != 0 || !it.remark().isEmpty()) {
        put(out, it.extensions());
        putRemark(out, it.remark());
      }
    } else if (frame instanceof Frame.Proposal it) {
      put(out.put(PROPOSAL).put((byte) it.port()).putInt(it.link()), it.queue());
      putRemark(out, it.remark());
    } else if (frame instanceof Frame.Acceptance it) {
      put(out.put(ACCEPTANCE).putInt(it.link()), it.queue());
    } else if (frame instanceof Frame.Broken it) {
      put(out.put(BROKEN), it.reason(), MAX_REASON_CHARS);
    } else if (frame instanceof Frame.Failed it) {
      put(out.put(FAILED), it.reason(), MAX_REASON_CHARS);
    } else if (frame instanceof Frame.Goodbye it) {
      out.put(GOODBYE).putLong(it.received()).putLong(it.pulled());
    } else if (frame instanceof Frame.Moved it) {
      out.put(MOVED).putShort((short) it.tcpPort());
    } else {
      out.put(HEARTBEAT);
    }
    return out.putShort(0, (short) (out.position() - LENGTH_BYTES)).flip();
  }

  /** Returns the whole length of the frame whose first two bytes are at the buffer's position. */
  public static int length(ByteBuffer start) {
    int length = LENGTH_BYTES + Short.toUnsignedInt(start.getShort(start.position()));
    if (length > MAX_BYTES) {
      throw notAChannel();
    }
    return length;
  }

  /**
   * Reads what follows a frame's length. Bytes after the known fields are left for later versions.
   */
  public static Frame decode(ByteBuffer in) {
    try {
      return switch (in.get()) {
        case GREETING -> new Frame.Greeting(flag(versioned(in)), bytes(in, HmacChallenge.BYTES));
        case HELLO ->
            new Frame.Hello(
                new UUID(versioned(in).getLong(), in.getLong()),
                flag(in),
                parameters(in),
                bytes(in, HmacChallenge.BYTES),
                bytes(in, HmacChallenge.BYTES),
                extensions(in));
        case WELCOME ->
            new Frame.Welcome(
                parameters(in),
                flag(in),
                ports(in),
                bytes(in, HmacChallenge.BYTES),
                extensions(in),
                remark(in));
        case PROPOSAL ->
            new Frame.Proposal(Byte.toUnsignedInt(in.get()), in.getInt(), bytes(in), remark(in));
        case ACCEPTANCE -> new Frame.Acceptance(in.getInt(), bytes(in));
        case HEARTBEAT -> Frame.HEARTBEAT;
        case BROKEN -> new Frame.Broken(text(in));
        case FAILED -> new Frame.Failed(text(in));
        case GOODBYE -> new Frame.Goodbye(in.getLong(), in.getLong());
        case MOVED -> new Frame.Moved(Short.toUnsignedInt(in.getShort()));
        default -> throw notAChannel();
      };
    } catch (BufferUnderflowException | UnknownHostException e) {
      throw new Violation("a damaged frame");
    }
  }

  private static Violation notAChannel() {
    return new Violation("it is some other service; check the port");
  }

  private static ByteBuffer versioned(ByteBuffer in) {
    if (in.getInt() != MAGIC) {
      throw notAChannel();
    }
    int version = Byte.toUnsignedInt(in.get());
    if (version != VERSION) {
      throw new Violation(
          "it speaks version "
              + version
              + " and this end version "
              + VERSION
              + "; upgrade the older end");
    }
    return in;
  }

  private static List<PortAddress> ports(ByteBuffer in) throws UnknownHostException {
    int count = Byte.toUnsignedInt(in.get());
    if (count > MAX_PORTS) {
      throw new Violation("ports=" + count);
    }
    List<PortAddress> ports = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String device = text(in);
      int port = Byte.toUnsignedInt(in.get());
      int fabric = Byte.toUnsignedInt(in.get());
      if (fabric >= PortAddress.Fabric.values().length) {
        throw new Violation("fabric=" + fabric);
      }
      ports.add(
          new PortAddress(
              device,
              port,
              PortAddress.Fabric.values()[fabric],
              InetAddress.getByAddress(bytes(in))));
    }
    return ports;
  }

  private static ConnectionParameters parameters(ByteBuffer in) {
    return new ConnectionParameters(in.getInt(), in.getInt(), in.getInt());
  }

  private static Extensions extensions(ByteBuffer in) throws UnknownHostException {
    if (in.remaining() < MIN_EXTENSION_BYTES) {
      return Extensions.NONE;
    }
    int features = in.getInt();
    long token = in.getLong();
    byte[] host = bytes(in);
    return new Extensions(
        features,
        token,
        host.length == 0
            ? null
            : new InetSocketAddress(
                InetAddress.getByAddress(host), Short.toUnsignedInt(in.getShort())));
  }

  private static void put(ByteBuffer out, Extensions extensions) {
    out.putInt(extensions.features()).putLong(extensions.heartbeatToken());
    InetSocketAddress dialled = extensions.dialled();
    if (dialled == null) {
      put(out, new byte[0]);
    } else {
      put(out, dialled.getAddress().getAddress()).putShort((short) dialled.getPort());
    }
  }

  private static String remark(ByteBuffer in) {
    return in.remaining() < Short.BYTES ? "" : text(in);
  }

  private static void putRemark(ByteBuffer out, String remark) {
    if (!remark.isEmpty()) {
      put(out, remark, MAX_REMARK_CHARS);
    }
  }

  private static boolean flag(ByteBuffer in) {
    return in.get() != 0;
  }

  private static byte flag(boolean value) {
    return (byte) (value ? 1 : 0);
  }

  /** The peer's words end up in logs and terminals, so they lose their control characters. */
  private static String text(ByteBuffer in) {
    return new String(bytes(in), StandardCharsets.UTF_8).replaceAll("[\\p{Cc}\\p{Cf}]", "?");
  }

  private static byte[] bytes(ByteBuffer in) {
    return bytes(in, Short.toUnsignedInt(in.getShort()));
  }

  private static byte[] bytes(ByteBuffer in, int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  private static ByteBuffer put(ByteBuffer out, ConnectionParameters parameters) {
    return out.putInt(parameters.creditBytes())
        .putInt(parameters.maxMessageBytes())
        .putInt(parameters.timeoutMillis());
  }

  private static ByteBuffer put(ByteBuffer out, String text, int maxChars) {
    return put(
        out, text.substring(0, Math.min(text.length(), maxChars)).getBytes(StandardCharsets.UTF_8));
  }

  private static ByteBuffer put(ByteBuffer out, byte[] bytes) {
    return out.putShort((short) bytes.length).put(bytes);
  }
}
