package org.hotverbs.driver.hns;

import org.hotverbs.driver.hns.Records.Pair;
import org.hotverbs.driver.hns.Records.Side;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.ascend.AscendWrite;
import org.hotverbs.spi.Requests;
import org.jspecify.annotations.Nullable;

/**
 * Writes chains of requests for the library, and rings the send doorbell, which it leaves to us.
 */
final class LitePosts {
  private final Lite lite;
  private final @Nullable CallSite postReceive;
  private final Doorbell doorbell;

  LitePosts(Lite lite, Doorbell doorbell) {
    this.lite = lite;
    this.doorbell = doorbell;
    this.postReceive = lite.has("post_recv") ? lite.function("post_recv") : null;
  }

  int send(long pair, Requests requests) {
    long side = Raw.getLong(pair + Pair.SEND_SIDE);
    int accepted = 0;
    int result = 0;
    while (result == 0 && accepted < requests.size()) {
      int end = chainSends(side, requests, accepted);
      result =
          (int)
              lite.postSend.call(
                  Raw.getLong(pair + Pair.QP),
                  request(side, accepted),
                  side + Side.BAD_REQUEST,
                  side + Side.ATTRIBUTES,
                  side + Side.RESPONSE,
                  0);
      accepted = result == 0 ? end : firstRefused(side);
    }
    if (accepted > 0) { // Owed after a partial post too.
      doorbell.ring(
          Raw.getInt(pair + Pair.DOORBELL_INDEX),
          Raw.getLong(side + Side.RESPONSE + Abi.LiteDbInfo.LITE_DB_INFO),
          side + Side.BAD_REQUEST); // No longer needed, and so scratch.
    }
    return outcome("post_send", result, accepted);
  }

  int receive(long pair, Requests requests) {
    if (postReceive == null) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "this rdma_lite has no rdma_lite_post_recv: install a newer Ascend driver");
    }
    long side = Raw.getLong(pair + Pair.RECEIVE_SIDE);
    for (int i = 0; i < requests.size(); i++) {
      putCommon(side, requests, i);
    }
    endChain(side, 0, requests.size());
    int result =
        (int)
            postReceive.call(
                Raw.getLong(pair + Pair.QP), request(side, 0), side + Side.BAD_REQUEST);
    return outcome("post_recv", result, result == 0 ? requests.size() : firstRefused(side));
  }

  /**
   * Chains requests for as long as one reduction fits them all, and returns the index after the
   * last.
   */
  private static int chainSends(long side, Requests requests, int first) {
    AscendWrite.Reduction chains = null;
    int i = first;
    for (; i < requests.size(); i++) {
      AscendWrite.Reduction own = Opcodes.reductionOf(requests, i);
      if (own != null && chains != null && !own.equals(chains)) {
        break;
      }
      chains = own != null ? own : chains;
      long request = putCommon(side, requests, i);
      int flags = requests.flags(i);
      Raw.putInt(request + Abi.SendWr.OPCODE, Opcodes.of(requests, i));
      Raw.putInt(
          request + Abi.SendWr.SEND_FLAGS,
          ((flags & SendBatch.SIGNALLED) != 0 ? Abi.SEND_SIGNALED : 0)
              | ((flags & SendBatch.FENCED) != 0 ? Abi.SEND_FENCE : 0));
      Raw.putLong(request + Abi.SendWr.REMOTE_ADDR, requests.remoteAddress(i));
      Raw.putInt(request + Abi.SendWr.RKEY, (int) requests.remoteKey(i));
      Raw.putInt(request + Abi.SendWr.IMM_DATA, Integer.reverseBytes((int) requests.operand(i)));
    }
    Raw.putByte(
        side + Side.ATTRIBUTES + Abi.PostSendAttr.REDUCE_OP,
        chains == null ? 0 : Opcodes.operator(chains));
    Raw.putByte(
        side + Side.ATTRIBUTES + Abi.PostSendAttr.REDUCE_TYPE,
        chains == null ? 0 : Opcodes.elementType(chains));
    endChain(side, first, i);
    return i;
  }

  private static long putCommon(long side, Requests requests, int index) {
    long request = request(side, index);
    long segment = request + Abi.SendWr.BYTES;
    Raw.putLong(request + Abi.SendWr.WR_ID, requests.token(index));
    Raw.putLong(request + Abi.SendWr.NEXT, request + Side.REQUEST_STRIDE);
    Raw.putLong(request + Abi.SendWr.SG_LIST, segment);
    Raw.putInt(request + Abi.SendWr.NUM_SGE, requests.segments(index));
    for (int i = 0; i < requests.segments(index); i++, segment += Abi.Sge.BYTES) {
      Raw.putLong(segment + Abi.Sge.ADDR, requests.segmentAddress(index, i));
      Raw.putInt(segment + Abi.Sge.LENGTH, requests.segmentLength(index, i));
      Raw.putInt(segment + Abi.Sge.LKEY, (int) requests.segmentKey(index, i));
    }
    return request;
  }

  private static void endChain(long side, int first, int end) {
    Raw.putLong(request(side, end - 1) + Abi.SendWr.NEXT, 0);
    Raw.putLong(side + Side.BAD_REQUEST, request(side, first)); // For failures that do not set it.
  }

  private static int outcome(String function, int result, int accepted) {
    if (result != Abi.ENOMEM) { // Which means that the queue is full.
      LitePairs.check(function, result);
    }
    return accepted;
  }

  private static int firstRefused(long side) {
    return (int) ((Raw.getLong(side + Side.BAD_REQUEST) - request(side, 0)) / Side.REQUEST_STRIDE);
  }

  private static long request(long side, int index) {
    return side + Side.REQUESTS + (long) index * Side.REQUEST_STRIDE;
  }
}
