package org.hotverbs.driver.soft.engine;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.store;

import java.nio.ByteOrder;
import java.util.function.BooleanSupplier;
import org.hotverbs.driver.soft.roce.Outbox;
import org.hotverbs.driver.soft.roce.Transport;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.shm.Signals;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.driver.soft.udp.Libc;
import org.hotverbs.driver.soft.udp.Messages;
import org.hotverbs.driver.soft.udp.UdpSocket;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/**
 * Sends what a transport has to send through the device's socket, many packets to a system call.
 */
final class Transmitter {

  private static final int IP_TOS = 1;
  private static final int IPV6_HOPLIMIT = 52;
  private static final int IPV6_TCLASS = 67;

  final Transport transport;
  private final DeviceState state;
  private final Outbox outbox;
  private final RingWriter rings;

  private final Messages outgoing;

  /** Takes its buffers, which hold nothing between steps, from the session's own holdings. */
  Transmitter(DeviceState state, Holdings buffers, Signals signals, BooleanSupplier serving) {
    this.state = state;
    rings =
        new RingWriter(
            buffers.allocate(RingWriter.BYTES), ring -> signals.send(ring, Signals.WAKE));
    outbox =
        new Outbox(
            state,
            Raw.view(buffers.allocate(Outbox.BYTES), Outbox.BYTES).order(ByteOrder.BIG_ENDIAN),
            rings,
            serving);
    transport = new Transport(state, outbox);
    outgoing =
        new Messages(buffers.allocate(Messages.bytes(Outbox.MAX_BATCHES)), Outbox.MAX_BATCHES);
    outgoing.initialize();
  }

  void transmit(long now) {
    transport.transmit(now);
    flush();
  }

  /** As above, with a queue pair that has just been posted to. */
  void transmit(long qp, long now) {
    if (transport.sendAtOnce(qp, now)) {
      flush();
    }
    if (transport.schedule.hasWork()) {
      transmit(now);
    }
  }

  /** Sends the outbox. What the kernel refuses is lost, and is repaired like any other loss. */
  void flush() {
    rings.flush();
    if (outbox.batchCount() > 0) {
      sendGsoBatches();
    }
  }

  private void sendGsoBatches() {
    int batches = outbox.batchCount();
    for (int i = 0; i < batches; i++) {
      describe(i, outbox.batch(i), outbox.batch(i).packets);
    }
    int next = 0;
    while (next < batches) {
      int result = send(next, batches - next);
      if (result <= 0) {
        refused(next++, -result);
      }
      for (int i = 0; i < result; i++) {
        Outbox.GsoBatch sent = outbox.batch(next++);
        increase(state.root(), Counter.SENT_PACKETS.field(), sent.packets);
        increase(state.root(), Counter.SENT_BYTES.field(), sent.bytes);
      }
    }
    outbox.clear();
  }

  /**
   * Returns how many batches left, or -errno. The kernel takes a bare buffer sooner than a message.
   */
  private int send(int first, int count) {
    Outbox.GsoBatch batch = outbox.batch(first);
    int sent =
        count > 1 || outgoing.hasOptions(first)
            ? (int) Libc.SENDMMSG.call(state.socket(), outgoing.header(first), count, 0, 0, 0)
            : Math.min(
                1,
                (int)
                    Libc.SENDTO.call(
                        state.socket(),
                        outbox.address() + batch.offset,
                        batch.bytes,
                        0,
                        outgoing.name(first),
                        Endpoint.SOCKADDR_BYTES));
    // Nothing has left, so the slower call that tells why can repeat it.
    return sent > 0
        ? sent
        : Libc.SENDMMSG.system(state.socket(), outgoing.header(first), 1, 0, 0, 0);
  }

  private void describe(int message, Outbox.GsoBatch batch, int packets) {
    boolean ipv4 = batch.to.isIpv4();
    int level = ipv4 ? Libc.SOL_IP : Libc.SOL_IPV6;
    batch.to.writeTo(outgoing.name(message), 0);
    outgoing.setBuffer(
        message,
        outbox.address() + batch.offset,
        packets < batch.packets ? packets * batch.packetBytes : batch.bytes);
    if (batch.hopLimit != UdpSocket.HOP_LIMIT) {
      outgoing.addOption(
          message, level, ipv4 ? UdpSocket.IP_TTL : IPV6_HOPLIMIT, batch.hopLimit, Integer.BYTES);
    }
    if (batch.trafficClass != 0) {
      outgoing.addOption(
          message, level, ipv4 ? IP_TOS : IPV6_TCLASS, batch.trafficClass, Integer.BYTES);
    }
    if (packets > 1) {
      outgoing.addOption(message, Libc.SOL_UDP, Libc.UDP_SEGMENT, batch.packetBytes, Short.BYTES);
    }
  }

  private void refused(int message, int errno) {
    Outbox.GsoBatch batch = outbox.batch(message);
    increase(state.root(), Counter.SEND_ERRORS.field(), batch.packets);
    if (batch.packets > 1
        && (errno == Errno.EIO || (errno == Errno.EINVAL && takesFirstPacket(message)))) {
      store(state.root(), Root.SEGMENTATION, 0);
    }
  }

  /**
   * Says whether only the splitting was refused. Linux says that with EIO, for IPsec or no checksum
   * offload. A sandbox such as gVisor takes the socket option, and then says EINVAL, which has
   * other causes too.
   */
  private boolean takesFirstPacket(int message) {
    describe(message, outbox.batch(message), 1);
    return Libc.SENDMMSG.system(state.socket(), outgoing.header(message), 1, 0, 0, 0) > 0;
  }
}
