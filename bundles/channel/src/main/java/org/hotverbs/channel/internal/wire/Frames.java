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
import org.hotverbs.channel.TcpCause;

/** Frames to and from bytes: a 16-bit length, a type, and fields in network order. */
public final class Frames {
  /** What a stream's server tells a channel's client. */
  public static final String SOCKET_SERVER =
      "it is a socket server, such as Netty's, and takes no channels; if this end is an older Netty client, upgrade it";

  /** The fix for ends that disagree about encryption. */
  public static final String SAME_ENCRYPTION =
      "give both ends the same secret (the token) or certificates, and --no-encryption or encryption(false) at both or at neither";

  public static final int MAX_PORTS = 64;
  public static final int LENGTH_BYTES = Short.BYTES;
  public static final int MAX_BYTES = 8192;

  public static final int VERSION = 2;

  /** A frame's length and type. */
  public static final int HEADER_BYTES = LENGTH_BYTES + 1;

  /** A frame that holds a {@link Packet}. It alone may be longer than {@link #MAX_BYTES}. */
  public static final byte PACKET = 32;

  public static final int MAX_PACKET_BYTES = 32 << 10;

  /** A frame of a position (8) and a length (4), after which so many bytes follow outside it. */
  public static final byte BYTES = 33;

  public static final int BYTES_FRAME_BYTES = HEADER_BYTES + Long.BYTES + Integer.BYTES;

  private static final int MAGIC = 0x48564348; // "HVCH"

  /**
   * A client of version 1 hangs up in silence at any other number in this place. This way it sends
   * its Hello, and both ends can say why it is refused.
   */
  private static final byte GREETING_LAYOUT = 1;

  private static final int MAX_REASON_CHARS = 1000;
  private static final int MAX_REMARK_CHARS = 600;
  private static final int MAX_NAME_CHARS = 24;

  private static final byte GREETING = 1;
  private static final byte HELLO = 2;
  private static final byte WELCOME = 3;
  private static final byte INQUIRY = 4;
  private static final byte PORTS = 5;
  private static final byte HEARTBEAT = 6;
  private static final byte VERDICT = 7;
  private static final byte FAILED = 8;
  private static final byte GOODBYE = 9;
  private static final byte OFFER = 10;
  private static final byte ACCEPT = 11;
  private static final byte DECLINE = 12;
  private static final byte USE = 13;
  private static final byte PING = 14;
  private static final byte PONG = 15;
  private static final int MAX_QUEUE_ADDRESS_BYTES = 1024;

  private Frames() {}

  /** Appends a frame to a buffer that has room for {@link #MAX_BYTES}. */
  public static ByteBuffer encode(Frame frame, ByteBuffer out) {
    int start = out.position();
    out.position(start + LENGTH_BYTES);
    if (frame instanceof Frame.Greeting it) {
      out.put(GREETING).putInt(MAGIC).put(GREETING_LAYOUT).put(flag(it.hasSecret()));
      out.put(it.nonce()).put((byte) it.version()).put(flag(it.encrypts()));
    } else if (frame instanceof Frame.Hello it) {
      out.put(HELLO).putInt(MAGIC).put((byte) VERSION);
      out.putLong(it.channel().getMostSignificantBits())
          .putLong(it.channel().getLeastSignificantBits())
          .put((byte) it.purpose().ordinal());
      put(put(put(out, it.client()), it.from()), it.to()).put(it.nonce()).put(it.proof());
    } else if (frame instanceof Frame.Welcome it) {
      put(out.put(WELCOME), it.listener()).put(flag(it.direct())).put(it.proof());
    } else if (frame instanceof Frame.Inquiry) {
      out.put(INQUIRY);
    } else if (frame instanceof Frame.Ports it) {
      out.put(PORTS)
          .put(flag(it.everywhere()))
          .put(flag(it.tunnelled()))
          .put((byte) it.ports().size());
      it.ports().forEach(port -> put(out, port));
      put(out, it.remark(), MAX_REMARK_CHARS);
    } else if (frame instanceof Frame.Offer it) {
      put(put(put(out.put(OFFER).putInt(it.epoch()), it.from()), it.to()), it.end());
    } else if (frame instanceof Frame.Accept it) {
      put(out.put(ACCEPT).putInt(it.epoch()), it.end());
    } else if (frame instanceof Frame.Decline it) {
      put(out.put(DECLINE).putInt(it.epoch()), it.reason(), MAX_REASON_CHARS);
    } else if (frame instanceof Frame.Use it) {
      put(out.put(USE).putInt(it.epoch()), it.reason(), MAX_REASON_CHARS);
    } else if (frame instanceof Frame.Verdict it) {
      put(
          out.put(VERDICT).put((byte) it.reason().cause().ordinal()),
          it.reason().text(),
          MAX_REASON_CHARS);
    } else if (frame instanceof Frame.Failed it) {
      put(out.put(FAILED), it.reason(), MAX_REASON_CHARS);
    } else if (frame instanceof Frame.Goodbye it) {
      out.put(GOODBYE).putLong(it.received()).putLong(it.pulled());
    } else {
      out.put(frame instanceof Frame.Ping ? PING : frame instanceof Frame.Pong ? PONG : HEARTBEAT);
    }
    return out.putShort(start, (short) (out.position() - start - LENGTH_BYTES));
  }

  /** Says why an end of another version cannot be talked to, in words that suit either end. */
  public static String otherVersion(int version) {
    return "one end speaks version "
        + Math.min(version, VERSION)
        + " of the channel protocol and the other version "
        + Math.max(version, VERSION)
        + "; upgrade Hotverbs at the older end, as its CHANGELOG.md describes";
  }

  /** Returns the whole length of the frame whose header is at the buffer's position. */
  public static int length(ByteBuffer start) {
    int length = LENGTH_BYTES + Short.toUnsignedInt(start.getShort(start.position()));
    boolean packet = start.get(start.position() + LENGTH_BYTES) == PACKET;
    if (length < HEADER_BYTES || length > (packet ? HEADER_BYTES + MAX_PACKET_BYTES : MAX_BYTES)) {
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
        case GREETING -> greeting(in);
        case HELLO ->
            new Frame.Hello(
                new UUID(versioned(in).getLong(), in.getLong()),
                oneOf(Frame.Purpose.values(), in),
                introduction(in),
                socketAddress(in),
                socketAddress(in),
                bytes(in, HmacChallenge.BYTES),
                bytes(in, HmacChallenge.BYTES));
        case WELCOME ->
            new Frame.Welcome(introduction(in), flag(in), bytes(in, HmacChallenge.BYTES));
        case INQUIRY -> new Frame.Inquiry();
        case PORTS -> new Frame.Ports(flag(in), flag(in), ports(in), text(in));
        case OFFER -> new Frame.Offer(in.getInt(), port(in), port(in), queueEnd(in));
        case ACCEPT -> new Frame.Accept(in.getInt(), queueEnd(in));
        case DECLINE -> new Frame.Decline(in.getInt(), text(in));
        case USE -> new Frame.Use(in.getInt(), text(in));
        case VERDICT -> new Frame.Verdict(new Reason(oneOf(TcpCause.values(), in), text(in)));
        case HEARTBEAT -> Frame.HEARTBEAT;
        case PING -> new Frame.Ping();
        case PONG -> new Frame.Pong();
        case FAILED -> new Frame.Failed(text(in));
        case GOODBYE -> new Frame.Goodbye(in.getLong(), in.getLong());
        default -> throw notAChannel();
      };
    } catch (BufferUnderflowException | UnknownHostException e) {
      throw new Violation("a damaged frame");
    }
  }

  private static Violation notAChannel() {
    return new Violation("it is some other service; check the port");
  }

  private static int versionOf(ByteBuffer in) {
    if (in.getInt() != MAGIC) {
      throw notAChannel();
    }
    return Byte.toUnsignedInt(in.get());
  }

  private static Frame greeting(ByteBuffer in) {
    int layout = versionOf(in);
    return new Frame.Greeting(
        flag(in),
        bytes(in, HmacChallenge.BYTES),
        in.hasRemaining() ? Byte.toUnsignedInt(in.get()) : layout,
        in.hasRemaining() && flag(in));
  }

  private static ByteBuffer versioned(ByteBuffer in) {
    int version = versionOf(in);
    if (version != VERSION) {
      throw Violation.worded(otherVersion(version));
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
      ports.add(port(in));
    }
    return ports;
  }

  private static PortAddress port(ByteBuffer in) throws UnknownHostException {
    return new PortAddress(
        text(in),
        Byte.toUnsignedInt(in.get()),
        oneOf(PortAddress.Fabric.values(), in),
        InetAddress.getByAddress(bytes(in)),
        flag(in));
  }

  private static ByteBuffer put(ByteBuffer out, PortAddress port) {
    put(out, port.device(), MAX_NAME_CHARS)
        .put((byte) port.port())
        .put((byte) port.fabric().ordinal());
    return put(out, port.address().getAddress()).put(flag(port.named()));
  }

  private static Introduction introduction(ByteBuffer in) {
    return new Introduction(
        new ConnectionParameters(in.getInt(), in.getInt(), in.getInt()),
        oneOf(Introduction.Wish.values(), in),
        flag(in),
        in.getLong(),
        in.getLong());
  }

  private static ByteBuffer put(ByteBuffer out, Introduction end) {
    return out.putInt(end.limits().creditBytes())
        .putInt(end.limits().maxMessageBytes())
        .putInt(end.limits().timeoutMillis())
        .put((byte) end.wish().ordinal())
        .put(flag(end.bypass()))
        .putLong(end.process())
        .putLong(end.heartbeatToken());
  }

  private static QueueEnd queueEnd(ByteBuffer in) {
    QueueEnd end =
        new QueueEnd(in.getInt(), in.getLong(), bytes(in), bytes(in), in.getInt(), bytes(in));
    int longest = Math.max(end.address().length, end.bulkAddress().length);
    if (longest > MAX_QUEUE_ADDRESS_BYTES) {
      throw new Violation("a queue address of " + longest + " bytes");
    }
    return end;
  }

  private static ByteBuffer put(ByteBuffer out, QueueEnd end) {
    put(out.putInt(end.link()).putLong(end.nonce()), end.address());
    return put(put(out, end.bulkAddress()).putInt(end.maxBulkBytes()), end.key());
  }

  private static InetSocketAddress socketAddress(ByteBuffer in) throws UnknownHostException {
    return new InetSocketAddress(InetAddress.getByAddress(bytes(in)), in.getChar());
  }

  private static ByteBuffer put(ByteBuffer out, InetSocketAddress address) {
    return put(out, address.getAddress().getAddress()).putChar((char) address.getPort());
  }

  private static <T extends Enum<T>> T oneOf(T[] values, ByteBuffer in) {
    int index = Byte.toUnsignedInt(in.get());
    if (index >= values.length) {
      throw new Violation(
          "an unknown " + values[0].getDeclaringClass().getSimpleName() + ": " + index);
    }
    return values[index];
  }

  private static boolean flag(ByteBuffer in) {
    return in.get() != 0;
  }

  private static byte flag(boolean value) {
    return (byte) (value ? 1 : 0);
  }

  /** The peer's words end up in logs and terminals, so they lose their control characters. */
  public static String printable(String words) {
    return words.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
  }

  private static String text(ByteBuffer in) {
    return printable(new String(bytes(in), StandardCharsets.UTF_8));
  }

  private static byte[] bytes(ByteBuffer in) {
    return bytes(in, Short.toUnsignedInt(in.getShort()));
  }

  private static byte[] bytes(ByteBuffer in, int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  private static ByteBuffer put(ByteBuffer out, String text, int maxChars) {
    return put(
        out, text.substring(0, Math.min(text.length(), maxChars)).getBytes(StandardCharsets.UTF_8));
  }

  private static ByteBuffer put(ByteBuffer out, byte[] bytes) {
    return out.putShort((short) bytes.length).put(bytes);
  }
}
