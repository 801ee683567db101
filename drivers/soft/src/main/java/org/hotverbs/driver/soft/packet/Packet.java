package org.hotverbs.driver.soft.packet;

import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Completions;

/**
 * The wire format, and a reusable view of one received packet. It reads each header once, as a peer
 * may still be changing a packet in shared memory.
 */
public final class Packet {
  // Kinds.
  public static final int UNSUPPORTED = 0;
  public static final int SEND = 1;
  public static final int WRITE = 2;
  public static final int READ = 3;
  public static final int ATOMIC = 4;
  public static final int READ_RESPONSE = 5;
  static final int ATOMIC_RESPONSE = 6;
  public static final int ACKNOWLEDGE = 7;

  // Opcodes of the reliable-connection service; see also dataOpcode and readResponseOpcode.
  static final int OP_SEND_FIRST = 0;
  static final int OP_WRITE_FIRST = 6;
  public static final int OP_READ = 12;
  public static final int OP_READ_RESPONSE_FIRST = 13;
  static final int OP_READ_RESPONSE_MIDDLE = 14;
  static final int OP_READ_RESPONSE_LAST = 15;
  static final int OP_READ_RESPONSE_ONLY = 16;
  public static final int OP_ACKNOWLEDGE = 17;
  public static final int OP_ATOMIC_RESPONSE = 18;
  public static final int OP_COMPARE_AND_SWAP = 19;
  public static final int OP_FETCH_AND_ADD = 20;

  /** Up to here they are requests that this device lacks, such as sends with invalidate. */
  private static final int OP_LAST_RELIABLE = 31;

  public static final int OP_CONGESTION = 0x81;

  /**
   * Added to the opcode of a send or a write, which puts it among InfiniBand's opcodes for
   * manufacturers. One more word then follows the base header: the PSN that it acknowledges.
   */
  public static final int CARRIES_ACK = 0xc0;

  public static final int CARRIED_ACK_BYTES = 4;
  public static final int NO_ACK = -1;

  // The base transport header, as three big-endian words.
  public static final int BTH_BYTES = 12;
  public static final int OPCODE_SHIFT = 24;
  public static final int MIGRATED = 1 << 22;
  public static final int PAD_SHIFT = 20;
  public static final int DEFAULT_PARTITION = 0xffff;
  public static final int BACKWARD_CONGESTION = 1 << 30;
  public static final int ACK_REQUEST = 1 << 31;

  /** A reserved bit beside the PSN, by which an ACK says that its sender reads carried ACKs. */
  public static final int READS_CARRIED_ACKS = 1 << 24;

  private static final int VERSION_AND_PARTITION = 0xf7fff;

  public static final int ICRC_BYTES = 4;
  private static final int RETH_BYTES = 16;
  private static final int IMMEDIATE_BYTES = 4;
  private static final int AETH_BYTES = 4;
  private static final int ATOMIC_ETH_BYTES = 28;

  /** The most that a packet with data adds to it. */
  public static final int MAX_OVERHEAD = BTH_BYTES + RETH_BYTES + IMMEDIATE_BYTES + ICRC_BYTES;

  public static final int MAX_BYTES = MAX_OVERHEAD + Limits.MAX_MTU;

  private static final int KIND_MASK = 7;
  private static final int FIRST = 8;
  private static final int LAST = 16;
  private static final int ONLY = FIRST | LAST;
  private static final int DATA = 32;
  private static final int RETH = 64;
  private static final int IMMEDIATE = 128;
  private static final int AETH = 256;

  /** What each opcode is and carries. */
  private static final int[] TRAITS = {
    SEND | DATA | FIRST,
    SEND | DATA,
    SEND | DATA | LAST,
    SEND | DATA | LAST | IMMEDIATE,
    SEND | DATA | ONLY,
    SEND | DATA | ONLY | IMMEDIATE,
    WRITE | DATA | FIRST | RETH,
    WRITE | DATA,
    WRITE | DATA | LAST,
    WRITE | DATA | LAST | IMMEDIATE,
    WRITE | DATA | ONLY | RETH,
    WRITE | DATA | ONLY | RETH | IMMEDIATE,
    READ | ONLY | RETH,
    READ_RESPONSE | DATA | FIRST | AETH,
    READ_RESPONSE | DATA,
    READ_RESPONSE | DATA | LAST | AETH,
    READ_RESPONSE | DATA | ONLY | AETH,
    ACKNOWLEDGE | ONLY | AETH,
    ATOMIC_RESPONSE | ONLY | AETH,
    ATOMIC | ONLY,
    ATOMIC | ONLY
  };

  private int opcode;
  private int traits;
  private int queuePairWord;
  private int sequenceWord;
  private long dataAddress;
  private int dataBytes;
  private long remoteAddress;
  private int remoteKey;
  private int remoteLength;
  private long operand;
  private long expected;
  private int syndrome;
  private int carriedAck;
  private long immediate;

  public static int dataOpcode(boolean write, boolean first, boolean last, boolean immediate) {
    int base = write ? OP_WRITE_FIRST : OP_SEND_FIRST;
    return last ? base + (first ? 4 : 2) + (immediate ? 1 : 0) : base + (first ? 0 : 1);
  }

  public static int readResponseOpcode(boolean first, boolean last) {
    if (first) {
      return last ? OP_READ_RESPONSE_ONLY : OP_READ_RESPONSE_FIRST;
    }
    return last ? OP_READ_RESPONSE_LAST : OP_READ_RESPONSE_MIDDLE;
  }

  /**
   * Turns to a packet, whose length leaves out any CRC. Returns false if it is malformed, and then
   * nothing else may be asked.
   */
  public boolean parse(long address, int length) {
    if (length < BTH_BYTES || length % 4 != 0) {
      return false;
    }
    int word = intAt(address);
    opcode = word >>> OPCODE_SHIFT;
    int baseBytes = BTH_BYTES;
    if (opcode >= CARRIES_ACK && opcode < CARRIES_ACK + OP_READ) {
      opcode -= CARRIES_ACK;
      baseBytes += CARRIED_ACK_BYTES;
    }
    if ((opcode > OP_LAST_RELIABLE && opcode != OP_CONGESTION)
        || (word & VERSION_AND_PARTITION) != (DEFAULT_PARTITION & VERSION_AND_PARTITION)) {
      return false;
    }
    traits = opcode < TRAITS.length ? TRAITS[opcode] : UNSUPPORTED | DATA;
    int headerBytes =
        baseBytes
            + (has(RETH) ? RETH_BYTES : 0)
            + (has(IMMEDIATE) ? IMMEDIATE_BYTES : 0)
            + (has(AETH) ? AETH_BYTES : 0)
            + (kind() == ATOMIC ? ATOMIC_ETH_BYTES : 0)
            + (kind() == ATOMIC_RESPONSE ? Long.BYTES : 0);
    dataAddress = address + headerBytes;
    dataBytes = length - headerBytes - ((word >>> PAD_SHIFT) & 3);
    if (has(DATA) ? dataBytes < 0 : dataBytes != 0) {
      return false;
    }
    queuePairWord = intAt(address + 4);
    sequenceWord = intAt(address + 8);
    immediate = Completions.NO_IMMEDIATE;
    carriedAck = baseBytes > BTH_BYTES ? intAt(address + BTH_BYTES) & Psn.MASK : NO_ACK;
    if (headerBytes > baseBytes) {
      readExtensions(address + baseBytes);
    }
    return true;
  }

  private void readExtensions(long at) {
    if (has(AETH)) {
      syndrome = intAt(at) >>> 24;
      operand = kind() == ATOMIC_RESPONSE ? longAt(at + AETH_BYTES) : 0;
    } else if (has(RETH) || kind() == ATOMIC) {
      remoteAddress = longAt(at);
      remoteKey = intAt(at + 8);
      if (kind() == ATOMIC) {
        operand = longAt(at + 12);
        expected = longAt(at + 20);
      } else {
        remoteLength = intAt(at + 12);
      }
    }
    if (has(IMMEDIATE)) {
      immediate = Integer.toUnsignedLong(intAt(dataAddress - IMMEDIATE_BYTES));
    }
  }

  public int opcode() {
    return opcode;
  }

  public int kind() {
    return traits & KIND_MASK;
  }

  public boolean isRequest() {
    return kind() <= ATOMIC;
  }

  public boolean isFirst() {
    return has(FIRST);
  }

  public boolean isLast() {
    return has(LAST);
  }

  public boolean hasImmediate() {
    return has(IMMEDIATE);
  }

  public int queuePair() {
    return queuePairWord & Psn.MASK;
  }

  public int psn() {
    return sequenceWord & Psn.MASK;
  }

  public boolean requestsAck() {
    return (sequenceWord & ACK_REQUEST) != 0;
  }

  public boolean senderReadsCarriedAcks() {
    return (sequenceWord & READS_CARRIED_ACKS) != 0;
  }

  /** Returns the PSN that a request acknowledges, or {@link #NO_ACK}. */
  public int carriedAck() {
    return carriedAck;
  }

  public long remoteAddress() {
    return remoteAddress;
  }

  public long remoteKey() {
    return Integer.toUnsignedLong(remoteKey);
  }

  public long remoteLength() {
    return Integer.toUnsignedLong(remoteLength);
  }

  /** Returns what an atomic adds or swaps in, or in its response what the word was. */
  public long atomicOperand() {
    return operand;
  }

  public long atomicExpected() {
    return expected;
  }

  public int syndrome() {
    return syndrome;
  }

  public long immediate() {
    return immediate;
  }

  public long dataAddress() {
    return dataAddress;
  }

  public int dataBytes() {
    return dataBytes;
  }

  private boolean has(int trait) {
    return (traits & trait) != 0;
  }

  public static void putInt(long address, int value) {
    Raw.putInt(address, Integer.reverseBytes(value));
  }

  public static int intAt(long address) {
    return Integer.reverseBytes(Raw.getInt(address));
  }

  private static long longAt(long address) {
    return Long.reverseBytes(Raw.getLong(address));
  }
}
