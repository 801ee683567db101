package org.hotverbs.driver.soft.shm;

import org.hotverbs.driver.soft.packet.Packet;

/**
 * The layout of the memory through which one device sends packets to another on the same host. Both
 * can write all of it, so each keeps its own place elsewhere and trusts nothing that it reads. A
 * change needs a new {@link #VERSION}, with which older peers do not meet.
 *
 * <p>A record is a 32-bit mark, and then a packet with no CRC. Records start on multiples of eight.
 * A mark of 0 means that no more has been written yet.
 */
public final class SharedRing {
  static final int VERSION = 1;

  /** The reader sets it to 1 once it has mapped the ring, and to 0 when it leaves. */
  public static final int ATTACHED = 0;

  /** The reader sets it to 1 if a record may hold a run of packets. */
  public static final int TAKES_RUNS = 8;

  /** The reader sets it to 1 before it sleeps. The writer clears it, and sends a datagram. */
  public static final int SLEEPING = 128;

  /** The offset of the next record that the reader will look at. */
  public static final int HEAD = 256;

  public static final int RECORDS = 4096;

  /** The bytes of requests that a device has under way, and as many again of reads' answers. */
  public static final int WINDOW_BYTES = 512 << 10;

  /** Room for both, and for the read by which a window may be exceeded. */
  public static final int CAPACITY = 2 * WINDOW_BYTES + (128 << 10);

  public static final int BYTES = RECORDS + CAPACITY;

  /**
   * The data of a run: neighbouring packets of one send or write, behind the headers of a single
   * one. It takes the sequence numbers of them all.
   */
  public static final int RUN_BYTES = 64 << 10;

  static final int MAX_PACKET_BYTES = Packet.MAX_OVERHEAD + RUN_BYTES;

  static final int MARK_BYTES = Integer.BYTES;

  /** A mark: the next record is at offset 0. Those from 1 up are the lengths of packets. */
  static final int WRAP = -1;

  /** A mark: earlier packets went by UDP, and must be taken before the next record. */
  static final int AFTER_UDP = -2;

  private SharedRing() {}

  static int recordBytes(int packetBytes) {
    return (MARK_BYTES + packetBytes + Long.BYTES - 1) & -Long.BYTES;
  }
}
