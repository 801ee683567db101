package org.hotverbs.driver.soft;

import static org.hotverbs.driver.soft.Words.increase;
import static org.hotverbs.driver.soft.Words.store;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/** Moves packets between a transport and the device's socket, many to a system call. */
final class Wire {
  private static final int TRAINS_PER_RECEIVE = 8;
  private static final int MAX_TRAIN_BYTES = 1 << 16;
  private static final int IP_TOS = 1;
  private static final int IP_TTL = 2;
  private static final int IPV6_HOPLIMIT = 52;
  private static final int IPV6_TCLASS = 67;

  final Transport transport;
  private final DeviceState state;
  private final Outbox outbox;
  private final Messages incoming;
  private final Messages outgoing;
  private final Endpoint source = new Endpoint();

  /** Takes its buffers, which hold nothing between steps, from the session's own holdings. */
  Wire(DeviceState state, Holdings buffers) {
    this.state = state;
    ByteBuffer inbox = allocate(buffers, TRAINS_PER_RECEIVE * MAX_TRAIN_BYTES);
    outbox = new Outbox(state, allocate(buffers, Outbox.BYTES));
    transport = new Transport(state, inbox, outbox);
    incoming = new Messages(buffers, TRAINS_PER_RECEIVE);
    outgoing = new Messages(buffers, Outbox.MAX_TRAINS);
    for (int i = 0; i < TRAINS_PER_RECEIVE; i++) {
      incoming.setBuffer(i, Raw.addressOf(inbox) + (long) i * MAX_TRAIN_BYTES, MAX_TRAIN_BYTES);
      incoming.expectOption(i);
    }
  }

  /** Hands the transport a batch of what has arrived; returns false if nothing had. */
  boolean receive(long now) {
    int trains =
        (int) Libc.RECVMMSG.call(state.socket(), incoming.header(0), TRAINS_PER_RECEIVE, 0, 0, 0);
    for (int i = 0; i < trains; i++) {
      int bytes = incoming.receivedLength(i);
      int packetBytes = incoming.receivedOption(i) > 0 ? incoming.receivedOption(i) : bytes;
      incoming.expectOption(i);
      source.readFrom(incoming.name(i));
      int offset = 0;
      int position = 0;
      do {
        transport.receive(
            i * MAX_TRAIN_BYTES + offset,
            Math.min(packetBytes, bytes - offset),
            source,
            position++,
            now);
        offset += packetBytes;
      } while (offset < bytes);
    }
    return trains > 0;
  }

  void transmit(long now) {
    transport.transmit(now);
    flush();
  }

  /** Sends the outbox. What the kernel refuses is lost, and is repaired like any other loss. */
  void flush() {
    int trains = outbox.trainCount();
    for (int i = 0; i < trains; i++) {
      describe(i, outbox.train(i));
    }
    int next = 0;
    while (next < trains) {
      int result =
          Libc.SENDMMSG.system(state.socket(), outgoing.header(next), trains - next, 0, 0, 0);
      if (result <= 0) {
        refused(outbox.train(next++), -result);
      }
      for (int i = 0; i < result; i++) {
        increase(state.root(), Counter.SENT_PACKETS.field(), outbox.train(next++).packets);
      }
    }
    outbox.clear();
  }

  private void describe(int message, Outbox.Train train) {
    boolean ipv4 = train.to.isIpv4();
    int level = ipv4 ? Libc.SOL_IP : Libc.SOL_IPV6;
    train.to.writeTo(outgoing.name(message), 0);
    outgoing.setBuffer(message, outbox.address() + train.offset, train.bytes);
    outgoing.addOption(
        message, level, ipv4 ? IP_TTL : IPV6_HOPLIMIT, train.hopLimit, Integer.BYTES);
    if (train.trafficClass != 0) {
      outgoing.addOption(
          message, level, ipv4 ? IP_TOS : IPV6_TCLASS, train.trafficClass, Integer.BYTES);
    }
    if (train.packets > 1) {
      outgoing.addOption(message, Libc.SOL_UDP, Libc.UDP_SEGMENT, train.packetBytes, Short.BYTES);
    }
  }

  private void refused(Outbox.Train train, int errno) {
    increase(state.root(), Counter.SEND_ERRORS.field(), train.packets);
    // This is how a route says that it cannot split trains: IPsec, or no checksum offload.
    if (errno == Errno.EIO && train.packets > 1) {
      store(state.root(), Root.SEGMENTATION, 0);
    }
  }

  private static ByteBuffer allocate(Holdings buffers, int bytes) {
    return Raw.view(buffers.allocate(bytes), bytes).order(ByteOrder.BIG_ENDIAN);
  }
}
