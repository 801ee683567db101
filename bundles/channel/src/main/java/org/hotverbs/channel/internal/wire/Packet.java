package org.hotverbs.channel.internal.wire;

import java.nio.ByteBuffer;
import org.hotverbs.channel.Channel;

/**
 * The layout of one packet, in network order: a header, then whole records of the channel's stream
 * or the fields of its kind. A position counts the bytes of all earlier records.
 */
public final class Packet {
  /** The receiver's number for the link. */
  public static final int LINK = 0;

  public static final int KIND = 4;
  public static final int FLAGS = 5;

  /** By how many {@link #CREDIT_UNIT}s the credit has grown since the handshake, in 16 bits. */
  public static final int MORE_CREDIT = 6;

  public static final int CREDIT_UNIT = 4096;

  /** The position up to which the packet's sender has the other's records. */
  public static final int RECEIVED = 8;

  /** The position up to which its application has taken them: the credit. */
  public static final int CONSUMED = 16;

  /** How many large messages it has read. */
  public static final int PULLED = 24;

  /** The position of the first record, a window's key, or a position in the payload. */
  public static final int SUBJECT = 32;

  /** The position in the payload, all large messages end to end, up to which it may be pushed. */
  public static final int WANTED = 40;

  public static final int BODY = 48;

  /** The most that a packet takes on a queue pair, with room for a seal. */
  public static final int MAX_BYTES = 8320;

  public static final byte RECORDS = 1;
  public static final byte OFFER = 2;
  public static final byte WITHDRAWAL = 3;

  /** Asks for a part of a large message by its position: a length follows. */
  public static final byte PULL = 4;

  /** Only tests the path. With {@link #ANSWER}, it is answered by a probe of the same length. */
  public static final byte PROBE = 5;

  /** Asks for the bytes of a window: an offset and a length follow. */
  public static final byte READ = 6;

  /** Has the payload pushed again from a position, since it found no room the first time. */
  public static final byte RESEND = 7;

  /** Holds bytes of the payload, or of an answer, on a queue pair that is sealed. */
  public static final byte BYTES = 8;

  /** Flag: answer at once. */
  public static final int ANSWER = 1;

  /** Flag: send no records for now. */
  public static final int PAUSED = 2;

  /** Flag: the records after {@link #RECEIVED} were dropped; send them again. */
  public static final int REWIND = 4;

  /** Flag: the sender has shut its output, and its stream ends with this packet's records. */
  public static final int FINISHED = 8;

  /** Flag: say at once when a large message has been pulled. */
  public static final int PROMPT = 16;

  /**
   * On a link that pushes, word of pulled messages may otherwise wait until there are so many, or
   * so many bytes.
   */
  public static final int MAX_UNTOLD_MESSAGES = 4;

  public static final int MAX_UNTOLD_BYTES = 256 << 10;

  /** A record starts with its message's length, and the bytes follow if they are few. */
  public static final int RECORD_BODY = 4;

  /**
   * Otherwise its position in the payload does, as two halves, since a ring may wrap between them.
   */
  public static final int RECORD_POSITION_HIGH = 4;

  public static final int RECORD_POSITION_LOW = 8;
  private static final int LARGE_RECORD_BYTES = 12;

  private Packet() {}

  /** Writes the part of a header that says what the packet is about. */
  public static void describe(ByteBuffer packet, int at, byte kind, int flags, long subject) {
    packet.put(at + KIND, kind).put(at + FLAGS, (byte) flags).putLong(at + SUBJECT, subject);
  }

  public static long position(int high, int low) {
    return (long) high << Integer.SIZE | Integer.toUnsignedLong(low);
  }

  public static boolean isLarge(int messageLength) {
    return messageLength > Channel.MAX_EAGER_BYTES;
  }

  /** Returns the size of a message's record, which is a multiple of four. */
  public static int recordBytes(int messageLength) {
    return isLarge(messageLength) ? LARGE_RECORD_BYTES : RECORD_BODY + ((messageLength + 3) & -4);
  }
}
