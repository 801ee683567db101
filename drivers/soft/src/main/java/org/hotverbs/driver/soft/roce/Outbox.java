package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;

import java.nio.ByteBuffer;
import java.util.function.BooleanSupplier;
import org.hotverbs.driver.soft.packet.InvariantCrc;
import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.ffi.Raw;

/**
 * The packets of one step, on their way to a shared ring or to the socket. There, neighbours of one
 * size and destination form a GSO batch, which crosses the network stack once and is then split by
 * the kernel or the NIC.
 */
public final class Outbox {
  /** A step has two shares, so that neither requests nor responses can crowd the others out. */
  private static final int SHARE_PACKETS = 128;

  private static final int SHARE_DATA_BYTES = 256 * 1024;
  private static final int MAX_HEADER_BYTES = 48;
  public static final int MAX_BATCHES = 2 * SHARE_PACKETS;
  public static final int BYTES =
      2 * (SHARE_DATA_BYTES + Limits.MAX_MTU + SHARE_PACKETS * MAX_HEADER_BYTES);

  private static final int BATCH_PACKETS = 64;
  private static final int BATCH_BYTES = 65_000;

  /** Packets that lie side by side. All have one length, but the last may be shorter. */
  public static final class GsoBatch {
    public final Endpoint to = new Endpoint();
    public int trafficClass;
    public int hopLimit;
    public int offset;
    public int bytes;
    public int packetBytes;
    public int packets;
  }

  private final DeviceState state;
  private final BooleanSupplier serving;
  final RingWriter rings;
  private final long address;
  private final InvariantCrc crc;
  private final GsoBatch[] batches = new GsoBatch[MAX_BATCHES];
  private final Endpoint from = new Endpoint();
  private final Endpoint to = new Endpoint();
  private int batchCount;
  private int end;
  private int dataBytes;

  // The packet that is being written.
  private long start;
  private long cursor;
  private boolean shared;

  private int packetsLeft;
  private int dataBytesLeft;

  /**
   * Makes an outbox in a direct, big-endian buffer of {@link #BYTES}.
   *
   * @param serving turns false when a pause is waiting, which cuts the step short
   */
  public Outbox(DeviceState state, ByteBuffer buffer, RingWriter rings, BooleanSupplier serving) {
    this.serving = serving;
    this.state = state;
    this.rings = rings;
    address = Raw.addressOf(buffer);
    crc = new InvariantCrc(buffer.duplicate());
    for (int i = 0; i < batches.length; i++) {
      batches[i] = new GsoBatch();
    }
  }

  void openShare() {
    packetsLeft = SHARE_PACKETS;
    dataBytesLeft = SHARE_DATA_BYTES;
  }

  boolean hasRoom() {
    return packetsLeft > 0 && dataBytesLeft > 0;
  }

  boolean hasRoomAfter(int length) {
    return packetsLeft > 1 && dataBytesLeft > length;
  }

  /** Says whether a run with so much data would find room in a ring. */
  boolean takesRun(long qp, int length) {
    return RingWriter.carries(qp)
        && rings.takesRun(load(qp, Qp.OUTBOUND_RING), MAX_HEADER_BYTES + length);
  }

  /**
   * Starts a packet, in place of any that was not finished. Further headers can be put next.
   *
   * @param psnFlags the bits beside the PSN, such as {@link Packet#ACK_REQUEST}
   */
  Outbox begin(long qp, int opcode, long psn, int psnFlags, int length) {
    long ring = load(qp, Qp.OUTBOUND_RING);
    long inRing = ring == 0 ? 0 : rings.reserve(ring, MAX_HEADER_BYTES + length, batchCount == 0);
    boolean notifies = opcode == Packet.OP_CONGESTION;
    shared = inRing != 0;
    start = shared ? inRing : address + end;
    cursor = start;
    dataBytes = length;
    return putInt(
            opcode << Packet.OPCODE_SHIFT
                | (notifies ? 0 : Packet.MIGRATED)
                | (-length & 3) << Packet.PAD_SHIFT
                | Packet.DEFAULT_PARTITION)
        .putInt((int) load(qp, Qp.PEER_NUMBER) | (notifies ? Packet.BACKWARD_CONGESTION : 0))
        .putInt(((int) psn & Psn.MASK) | psnFlags);
  }

  public Outbox putInt(int value) {
    Packet.putInt(cursor, value);
    cursor += Integer.BYTES;
    return this;
  }

  public Outbox putLong(long value) {
    Raw.putLong(cursor, Long.reverseBytes(value));
    cursor += Long.BYTES;
    return this;
  }

  /** Returns where the data goes, once all headers are written. */
  long dataAddress() {
    return cursor;
  }

  void finish(long qp) {
    Raw.putInt(cursor + dataBytes, 0);
    int length = (int) (cursor - start) + dataBytes + (-dataBytes & 3);
    if (shared) {
      rings.commit(length);
      state.countSharedPackets(1, length);
    } else {
      addToGsoBatch(qp, length + Packet.ICRC_BYTES);
    }
    // One more packet is let in, so that it can ask for an acknowledgement.
    packetsLeft = serving.getAsBoolean() ? packetsLeft - 1 : Math.min(packetsLeft - 1, 1);
    dataBytesLeft -= dataBytes;
  }

  private void addToGsoBatch(long qp, int length) {
    GsoBatch batch = batchFor(qp, length);
    // Linux numbers a GSO batch's packets from 0, if the socket is unconnected and never fragments.
    crc.seal(end, length, from.setToDevice(state), batch.to, batch.packets);
    batch.packets++;
    batch.bytes += length;
    end += length;
  }

  public int batchCount() {
    return batchCount;
  }

  public GsoBatch batch(int index) {
    return batches[index];
  }

  public long address() {
    return address;
  }

  public void clear() {
    batchCount = 0;
    end = 0;
  }

  private GsoBatch batchFor(long qp, int length) {
    to.setToPeer(qp);
    int trafficClass = trafficClass(qp);
    int hopLimit = (int) load(qp, Qp.HOP_LIMIT);
    if (batchCount > 0 && load(state.root(), Root.SEGMENTATION) != 0) {
      GsoBatch last = batches[batchCount - 1];
      if (length <= last.packetBytes
          && last.bytes == last.packets * last.packetBytes
          && last.packets < BATCH_PACKETS
          && last.bytes + length <= BATCH_BYTES
          && last.to.sameAs(to)
          && last.trafficClass == trafficClass
          && last.hopLimit == hopLimit) {
        return last;
      }
    }
    GsoBatch batch = batches[batchCount++];
    batch.to.setToPeer(qp);
    batch.trafficClass = trafficClass;
    batch.hopLimit = hopLimit;
    batch.offset = end;
    batch.bytes = 0;
    batch.packetBytes = length;
    batch.packets = 0;
    return batch;
  }

  /** With no traffic class of its own, a service level goes out as a DSCP class selector. */
  private static int trafficClass(long qp) {
    int chosen = (int) load(qp, Qp.TRAFFIC_CLASS);
    return chosen != 0 ? chosen : ((int) load(qp, Qp.SERVICE_LEVEL) & 7) << 5;
  }
}
