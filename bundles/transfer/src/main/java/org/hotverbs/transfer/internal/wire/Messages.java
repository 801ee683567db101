package org.hotverbs.transfer.internal.wire;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import org.hotverbs.transfer.internal.wire.Message.Check;
import org.hotverbs.transfer.internal.wire.Message.Content;
import org.hotverbs.transfer.internal.wire.Message.Done;
import org.hotverbs.transfer.internal.wire.Message.Enter;
import org.hotverbs.transfer.internal.wire.Message.Hello;
import org.hotverbs.transfer.internal.wire.Message.Hole;
import org.hotverbs.transfer.internal.wire.Message.Offer;
import org.hotverbs.transfer.internal.wire.Message.Signal;
import org.hotverbs.transfer.internal.wire.Message.Start;
import org.hotverbs.transfer.internal.wire.Message.Sum;

/** Writes and reads {@link Message}s: a byte for the type, then little-endian fields. */
public final class Messages {
  public static final int VERSION = 2;
  public static final int MAX_BYTES = 1 + Short.BYTES + Content.MAX_BYTES;

  /** The permissions that travel. Set-user-ID and its kin do not. */
  public static final int MODE_BITS = 0x1ff;

  private static final int MAGIC = 0x54465648; // "HVFT"
  private static final byte HELLO = 1;
  private static final byte ENTER = 2;
  private static final byte OFFER = 3;
  private static final byte CHECK = 4;
  private static final byte SUM = 5;
  private static final byte START = 6;
  private static final byte REQUEST = 7;
  private static final byte RESPONSE = 8;
  private static final byte DONE = 9;
  private static final byte FIRST_SIGNAL = 10;
  private static final byte HOLE = 14;
  private static final byte CONTENT = 15;
  private static final List<Signal> SIGNALS =
      List.of(Signal.WELCOME, Signal.LEAVE, Signal.END, Signal.FINISHED);

  private Messages() {}

  public static ByteBuffer write(Message message) {
    int most =
        message instanceof Content content
            ? 1 + Short.BYTES + content.bytes().remaining()
            : 1 + Request.BYTES;
    ByteBuffer out = ByteBuffer.allocate(most).order(ByteOrder.LITTLE_ENDIAN);
    if (message instanceof Hello hello) {
      out.put(HELLO).putInt(MAGIC).putInt(VERSION).putLong(hello.totalBytes());
    } else if (message instanceof Enter enter) {
      out.put(ENTER).putShort((short) enter.mode()).put(enter.name().bytes());
    } else if (message instanceof Offer offer) {
      out.put(OFFER)
          .putShort((short) offer.file())
          .putShort((short) offer.mode())
          .putLong(offer.size())
          .putLong(offer.modifiedMicros())
          .put(offer.name().bytes());
    } else if (message instanceof Check check) {
      out.put(CHECK).putShort((short) check.file()).putLong(check.length());
    } else if (message instanceof Sum sum) {
      out.put(SUM).putShort((short) sum.file()).put(HexFormat.of().parseHex(sum.checksum()));
    } else if (message instanceof Start start) {
      out.put(START).putShort((short) start.file()).putLong(start.offset());
    } else if (message instanceof Request request) {
      request.write(out.put(REQUEST));
    } else if (message instanceof Response response) {
      response.write(out.put(RESPONSE));
    } else if (message instanceof Content content) {
      out.put(CONTENT).putShort((short) content.file()).put(content.bytes().duplicate());
    } else if (message instanceof Hole hole) {
      out.put(HOLE).putShort((short) hole.file()).putLong(hole.length());
    } else if (message instanceof Done done) {
      out.put(DONE).putShort((short) done.file());
    } else {
      out.put((byte) (FIRST_SIGNAL + SIGNALS.indexOf((Signal) message)));
    }
    return out.flip();
  }

  public static Message read(ByteBuffer bytes) throws Violation {
    ByteBuffer in = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
    try {
      Message message = readFields(in);
      if (in.hasRemaining()) {
        throw new Violation("it is too long: length=" + in.limit());
      }
      if (message instanceof Message.AboutFile about && about.file() >= Message.MAX_FILES) {
        throw new Violation(
            "at most " + Message.MAX_FILES + " files are under way: file=" + about.file());
      }
      return message;
    } catch (BufferUnderflowException e) {
      throw new Violation("it is cut short: length=" + in.limit());
    }
  }

  private static Message readFields(ByteBuffer in) throws Violation {
    byte type = in.get();
    return switch (type) {
      case HELLO -> hello(in);
      case ENTER -> new Enter(mode(in), Name.of(take(in, in.remaining())));
      case OFFER ->
          new Offer(file(in), mode(in), count(in), in.getLong(), Name.of(take(in, in.remaining())));
      case CHECK -> new Check(file(in), count(in));
      case SUM -> new Sum(file(in), HexFormat.of().formatHex(take(in, Checksum.BYTES)));
      case START -> new Start(file(in), count(in));
      case REQUEST -> Request.read(ByteBuffer.wrap(take(in, in.remaining())));
      case RESPONSE -> Response.read(ByteBuffer.wrap(take(in, in.remaining())));
      case CONTENT -> new Content(file(in), ByteBuffer.wrap(take(in, in.remaining())));
      case HOLE -> new Hole(file(in), count(in));
      case DONE -> new Done(file(in));
      default -> {
        if (type < FIRST_SIGNAL || type >= FIRST_SIGNAL + SIGNALS.size()) {
          throw new Violation("its type is unknown: type=" + type);
        }
        yield SIGNALS.get(type - FIRST_SIGNAL);
      }
    };
  }

  private static Hello hello(ByteBuffer in) throws Violation {
    if (in.getInt() != MAGIC) {
      throw new Violation("the peer is not a sender of files");
    }
    int version = in.getInt();
    if (version != VERSION) {
      throw new Violation(
          "the two sides speak different versions; upgrade the older: sender="
              + version
              + " receiver="
              + VERSION);
    }
    return new Hello(count(in));
  }

  private static int file(ByteBuffer in) {
    return Short.toUnsignedInt(in.getShort());
  }

  private static int mode(ByteBuffer in) throws Violation {
    int mode = Short.toUnsignedInt(in.getShort());
    if (mode > MODE_BITS) {
      throw new Violation("a mode has only permissions: mode=0" + Integer.toOctalString(mode));
    }
    return mode;
  }

  private static long count(ByteBuffer in) throws Violation {
    long count = in.getLong();
    if (count < 0) {
      throw new Violation("a count of bytes is negative: count=" + count);
    }
    return count;
  }

  private static byte[] take(ByteBuffer in, int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }
}
