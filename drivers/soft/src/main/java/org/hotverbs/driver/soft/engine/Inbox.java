package org.hotverbs.driver.soft.engine;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.nio.ByteOrder;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.hotverbs.driver.soft.packet.Datagram;
import org.hotverbs.driver.soft.roce.Transport;
import org.hotverbs.driver.soft.shm.Signals;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.driver.soft.udp.EcnOption;
import org.hotverbs.driver.soft.udp.Libc;
import org.hotverbs.driver.soft.udp.Messages;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.jspecify.annotations.Nullable;

/**
 * Receives batches of packets, many to a system call, and hands them to the transport one by one.
 * It is part of the device's state, so that a pause can come between any two packets and lose none.
 */
public final class Inbox {
  private static final int MAX_BATCHES = 8;
  private static final int MAX_BATCH_BYTES = 1 << 16;

  private static final int BATCHES = 0;
  private static final int NEXT_BATCH = 8;
  private static final int NEXT_PACKET = 16;
  private static final int MESSAGES = 64;
  private static final int DATA = 2048;
  private static final int DATA_BYTES = MAX_BATCHES * MAX_BATCH_BYTES;

  private record View(long inbox, Messages messages, Datagram datagram) {}

  private final DeviceState state;
  private final Transport transport;
  private final BooleanSupplier serving;
  private final EcnOption ecn;
  private final IntConsumer signalled;
  private final Endpoint source = new Endpoint();
  private @Nullable View view;
  private boolean streaming;
  private long emptyAt = Long.MIN_VALUE;
  private long packetsAt = System.nanoTime();

  /** A bit for each batch that has met congestion. */
  private int markedGsoBatches;

  Inbox(
      DeviceState state,
      Transport transport,
      EcnOption ecn,
      BooleanSupplier serving,
      IntConsumer signalled) {
    this.ecn = ecn;
    this.state = state;
    this.transport = transport;
    this.serving = serving;
    this.signalled = signalled;
  }

  public static long create(Holdings holdings) {
    long inbox = holdings.allocate(DATA + DATA_BYTES);
    Messages messages = new Messages(inbox + MESSAGES, MAX_BATCHES);
    messages.initialize();
    for (int i = 0; i < MAX_BATCHES; i++) {
      messages.setBuffer(i, inbox + DATA + (long) i * MAX_BATCH_BYTES, MAX_BATCH_BYTES);
      messages.expectOptions(i);
    }
    return inbox;
  }

  /** Returns false if there is no heap for what the first delivery needs. It changes no state. */
  boolean isReady() {
    try {
      view();
      return true;
    } catch (OutOfMemoryError e) {
      return false;
    }
  }

  /** Returns when all that had arrived was last seen to be received. */
  long emptyAt() {
    return emptyAt;
  }

  /** Returns when the last packet came that was no signal. */
  long packetsAt() {
    return packetsAt;
  }

  /** Delivers a batch of what has arrived; returns false if nothing had. */
  boolean deliver(long now) {
    View current = view();
    long inbox = current.inbox;
    if (load(inbox, NEXT_BATCH) == load(inbox, BATCHES)) {
      int batches = receive(current.messages, now);
      if (batches <= 0) {
        return false;
      }
      store(inbox, BATCHES, batches);
      store(inbox, NEXT_BATCH, 0);
    }
    while (load(inbox, NEXT_BATCH) < load(inbox, BATCHES)
        && deliverGsoBatch(current, (int) load(inbox, NEXT_BATCH), now)) {
      increase(inbox, NEXT_BATCH, 1);
    }
    return true;
  }

  /**
   * Asking for many costs a second, vain look at the socket, which a lone packet would wait for.
   */
  private int receive(Messages messages, long now) {
    ecn.set(true);
    int asked = streaming ? MAX_BATCHES : 1;
    int batches =
        streaming
            ? (int) Libc.RECVMMSG.call(state.socket(), messages.header(0), MAX_BATCHES, 0, 0, 0)
            : receiveOne(messages);
    if (batches < asked) {
      emptyAt = now;
    }
    streaming = batches > 0;
    markedGsoBatches = 0;
    for (int i = 0; i < batches; i++) {
      markedGsoBatches |= EcnOption.metCongestion(messages.takeTrafficClass(i)) ? 1 << i : 0;
    }
    return batches;
  }

  private int receiveOne(Messages messages) {
    int bytes = (int) Libc.RECVMSG.call(state.socket(), messages.header(0), 0);
    if (bytes < 0) {
      return 0;
    }
    messages.setReceivedLength(0, bytes);
    return 1;
  }

  /** Returns false if a pause came first. */
  private boolean deliverGsoBatch(View current, int batch, long now) {
    Messages messages = current.messages;
    int bytes = messages.receivedLength(batch);
    if (bytes == Signals.BYTES) {
      messages.expectOptions(batch);
      signalled.accept(Raw.getByte(current.inbox + DATA + (long) batch * MAX_BATCH_BYTES));
      return true;
    }
    packetsAt = now;
    int packetBytes = messages.receivedOption(batch) > 0 ? messages.receivedOption(batch) : bytes;
    int position = (int) load(current.inbox, NEXT_PACKET);
    source.readFrom(messages.name(batch));
    do {
      if (!serving.getAsBoolean()) {
        store(current.inbox, NEXT_PACKET, position);
        return false;
      }
      int offset = position * packetBytes;
      transport.receive(
          current.datagram,
          batch * MAX_BATCH_BYTES + offset,
          Math.min(packetBytes, bytes - offset),
          source,
          position++,
          (markedGsoBatches & 1 << batch) != 0,
          now);
    } while (position * packetBytes < bytes);
    store(current.inbox, NEXT_PACKET, 0);
    increase(state.root(), Counter.RECEIVED_BYTES.field(), bytes);
    messages.expectOptions(batch);
    return true;
  }

  /** Makes the view on first use, which keeps that work out of a swap's pause. */
  private View view() {
    long inbox = load(state.root(), Root.INBOX);
    if (view == null || view.inbox != inbox) {
      view =
          new View(
              inbox,
              new Messages(inbox + MESSAGES, MAX_BATCHES),
              new Datagram(Raw.view(inbox + DATA, DATA_BYTES).order(ByteOrder.BIG_ENDIAN)));
    }
    return view;
  }
}
