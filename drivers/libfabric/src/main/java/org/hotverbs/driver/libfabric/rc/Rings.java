package org.hotverbs.driver.libfabric.rc;

import static org.hotverbs.driver.libfabric.state.Words.add;
import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import org.hotverbs.driver.libfabric.state.Completion;
import org.hotverbs.driver.libfabric.state.Pair;
import org.hotverbs.driver.libfabric.state.Ring;
import org.hotverbs.driver.libfabric.state.Work;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Requests;

/** Puts requests into their rings, and completions into theirs. */
public final class Rings {
  private Rings() {}

  public static int workBytes(int segments, int inlineBytes) {
    return Work.BYTES + segments * Work.SEGMENT_BYTES + ((inlineBytes + 7) & -8);
  }

  public static int poll(long queue, CompletionSink sink, int max) {
    int count = 0;
    for (; count < max && !Ring.isEmpty(queue); count++) {
      long done = Ring.oldest(queue);
      long token = get(done, Completion.TOKEN);
      int number = (int) get(done, Completion.PAIR_NUMBER);
      Status status = Status.of((int) get(done, Completion.STATUS));
      Opcode opcode = Opcode.of((int) get(done, Completion.OPCODE));
      if (status != Status.SUCCESS) {
        sink.failed(token, number, status);
      } else if (opcode == Opcode.RECEIVE || opcode == Opcode.RECEIVE_WRITE) {
        sink.received(
            token,
            number,
            opcode,
            (int) get(done, Completion.LENGTH),
            get(done, Completion.IMMEDIATE));
      } else {
        sink.sent(token);
      }
      add(queue, Ring.TAIL, 1);
    }
    return count;
  }

  static long append(long ring, Requests requests, int index, boolean inline) {
    long work = Ring.append(ring);
    set(work, Work.TOKEN, requests.token(index));
    set(work, Work.LENGTH, requests.length(index));
    long segment = work + Work.BYTES;
    long copy = segment + Work.SEGMENT_BYTES;
    if (inline) {
      setSegment(segment, copy, requests.length(index), Regions.INLINE);
    }
    for (int i = 0; i < requests.segments(index); i++) {
      int length = requests.segmentLength(index, i);
      if (inline) {
        Raw.copy(requests.segmentAddress(index, i), copy, length);
        copy += length;
      } else {
        setSegment(
            segment, requests.segmentAddress(index, i), length, requests.segmentKey(index, i));
        segment += Work.SEGMENT_BYTES;
      }
    }
    return work;
  }

  /** Reports a request of a ring, and returns the entry, for what a receive adds. */
  static long complete(
      long ring, long pair, long work, Opcode opcode, Status status, Wakeups wakeups) {
    long queue = get(ring, Ring.COMPLETIONS);
    long done = Ring.append(queue);
    set(done, Completion.TOKEN, get(work, Work.TOKEN));
    set(done, Completion.PAIR_NUMBER, get(pair, Pair.NUMBER));
    set(done, Completion.STATUS, status.ordinal());
    set(done, Completion.OPCODE, opcode.ordinal());
    wakeups.fire((int) get(queue, Ring.NUMBER));
    return done;
  }

  private static void setSegment(long segment, long address, int length, long key) {
    set(segment, Work.SEGMENT_ADDRESS, address);
    set(segment, Work.SEGMENT_LENGTH, length);
    set(segment, Work.SEGMENT_KEY, key);
  }
}
