package org.hotverbs.driver.hns;

import org.hotverbs.driver.hns.Records.Group;
import org.hotverbs.driver.hns.Records.Side;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.CompletionSink;

/** Makes many of the library's completion queues look like one. */
final class Groups {
  /** Polls the ring of one side, through a group's buffer, and returns how many it reported. */
  interface Rings {
    int pollRing(long side, long buffer, CompletionSink sink, int max, boolean detailed);
  }

  private Groups() {}

  static void join(long group, long side) {
    long cursor = Raw.getLong(group + Group.CURSOR);
    Raw.putLong(side + Side.GROUP, group);
    Raw.putLong(side + Side.NEXT_IN_GROUP, cursor == 0 ? side : next(cursor));
    if (cursor != 0) {
      Raw.putLong(cursor + Side.NEXT_IN_GROUP, side);
    }
    Raw.putLong(group + Group.CURSOR, side);
  }

  static void leave(long side) {
    long group = Raw.getLong(side + Side.GROUP);
    if (group == 0) {
      return;
    }
    long before = side;
    while (next(before) != side) {
      before = next(before);
    }
    Raw.putLong(before + Side.NEXT_IN_GROUP, next(side));
    Raw.putLong(group + Group.CURSOR, before == side ? 0 : before);
  }

  /** Goes once round the circle, from where the last poll stopped, so that no queue starves. */
  static int poll(long group, Rings rings, CompletionSink sink, int max, boolean detailed) {
    long last = Raw.getLong(group + Group.CURSOR);
    if (last == 0) {
      return 0;
    }
    int count = 0;
    long side = last;
    do {
      side = next(side);
      count += rings.pollRing(side, group + Group.COMPLETIONS, sink, max - count, detailed);
    } while (side != last && count < max);
    Raw.putLong(group + Group.CURSOR, side);
    return count;
  }

  /** Reports one of rdma_lite's entries. Only a {@code wc_v2} has details. */
  static void report(long side, long entry, boolean hasDetails, CompletionSink sink) {
    int number = Raw.getInt(side + Side.QUEUE_NUMBER);
    long token = Raw.getLong(entry + Abi.Wc.WR_ID);
    int status = Raw.getInt(entry + Abi.Wc.STATUS);
    // The library leaves unwritten fields as they were, so each case reads only those that it sets.
    if (status != 0) {
      sink.failed(token, number, statusOf(status));
    } else if (Raw.getInt(side + Side.RECEIVES) == 0) {
      sink.sent(token);
    } else if (!hasDetails) {
      sink.received(token, number, Opcode.RECEIVE, 0, Completions.NO_IMMEDIATE);
    } else {
      sink.received(
          token,
          number,
          Raw.getInt(entry + Abi.Wc.OPCODE) == Abi.WC_RECV_RDMA_WITH_IMM
              ? Opcode.RECEIVE_WRITE
              : Opcode.RECEIVE,
          Raw.getInt(entry + Abi.Wc.BYTE_LEN),
          (Raw.getInt(entry + Abi.Wc.WC_FLAGS) & Abi.WC_WITH_IMM) != 0
              ? Raw.getInt(entry + Abi.WcV2.EXT)
              : Completions.NO_IMMEDIATE);
    }
  }

  private static long next(long side) {
    return Raw.getLong(side + Side.NEXT_IN_GROUP);
  }

  private static Status statusOf(int status) {
    return switch (status) {
      case 1 -> Status.LOCAL_LENGTH_ERROR;
      case 2 -> Status.LOCAL_OPERATION_ERROR;
      case 4, 8 -> Status.LOCAL_PROTECTION_ERROR;
      case 5 -> Status.FLUSHED;
      case 7 -> Status.BAD_RESPONSE;
      case 9 -> Status.REMOTE_INVALID_REQUEST;
      case 10 -> Status.REMOTE_ACCESS_ERROR;
      case 11, 16 -> Status.REMOTE_OPERATION_ERROR;
      case 12 -> Status.RETRIES_EXCEEDED;
      case 13 -> Status.RECEIVER_NOT_READY;
      default -> Status.DEVICE_ERROR;
    };
  }
}
