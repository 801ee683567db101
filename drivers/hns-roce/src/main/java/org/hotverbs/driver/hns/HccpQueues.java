package org.hotverbs.driver.hns;

import org.hotverbs.driver.hns.HccpAbi.RecvWrlistData;
import org.hotverbs.driver.hns.HccpAbi.SendWrRsp;
import org.hotverbs.driver.hns.HccpAbi.SendWrV2;
import org.hotverbs.driver.hns.HccpAbi.SgList;
import org.hotverbs.driver.hns.HccpRecords.Receiver;
import org.hotverbs.driver.hns.HccpRecords.Root;
import org.hotverbs.driver.hns.HccpRecords.Sender;
import org.hotverbs.driver.hns.Records.Side;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.ascend.AscendWrite;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Requests;

/** Posts and polls through HCCP. */
final class HccpQueues {
  private static final int WC_LOCAL_LENGTH_ERROR = 1;

  private final CallSite postSend;
  private final CallSite postReceive;
  private final CallSite poll;
  private final Doorbell doorbell;
  private final long root;

  HccpQueues(SharedLibrary ra, Doorbell doorbell, long root) {
    postSend = ra.function("RaSendWrV2");
    postReceive = ra.function("RaRecvWrlist");
    poll = ra.function("RaPollCq");
    this.doorbell = doorbell;
    this.root = root;
  }

  int send(long side, Requests requests) {
    long response = side + Sender.RESPONSE;
    int accepted = 0;
    int result = 0;
    while (result == 0 && accepted < requests.size()) {
      int reads = describeSend(side, requests, accepted);
      result = (int) postSend.call(Raw.getLong(side + Side.CQ), side + Sender.REQUEST, response);
      if (result == 0) {
        Raw.putInt(side + Sender.READS_SINCE_FENCE, reads);
        accepted++;
      }
    }
    if (accepted > 0) { // The last response covers the earlier requests.
      doorbell.ring(
          Raw.getInt(response + SendWrRsp.DB_INDEX),
          Raw.getLong(response + SendWrRsp.DB_INFO),
          side + Sender.WORD);
    }
    if (result != HccpAbi.QUEUE_FULL) {
      Cann.check("RaSendWrV2", result);
    }
    return accepted;
  }

  int receive(long side, Requests requests) {
    int posted = Raw.getInt(side + Receiver.POSTED);
    for (int i = 0; i < requests.size(); i++) {
      long request = side + Receiver.REQUESTS + (long) i * RecvWrlistData.BYTES;
      Raw.putLong(request + RecvWrlistData.WR_ID, requests.token(i));
      putSegment(request + RecvWrlistData.MEM_LIST, requests, i);
      Raw.putByte(emptyMark(side, posted + i), requests.segments(i) == 0 ? 1 : 0);
    }
    Cann.check(
        "RaRecvWrlist",
        postReceive.call(
            Raw.getLong(side + Side.CQ),
            side + Receiver.REQUESTS,
            requests.size(),
            side + Receiver.TAKEN));
    int taken = Raw.getInt(side + Receiver.TAKEN);
    Raw.putInt(side + Receiver.POSTED, posted + taken);
    return taken;
  }

  int poll(long side, long buffer, CompletionSink sink, int max) {
    long qp = Raw.getLong(side + Side.CQ);
    boolean receives = Raw.getInt(side + Side.RECEIVES) != 0;
    int count = qp == 0 ? 0 : (int) poll.call(qp, receives ? 0 : 1, max, buffer);
    if (count < 0 || count > max) { // Its errors are large positive numbers.
      throw Cann.failure("RaPollCq", count);
    }
    for (long i = 0; i < count; i++) {
      long entry = buffer + i * Abi.WcV2.BYTES;
      if (receives) {
        failIfOverrun(side, entry);
      }
      Groups.report(side, entry, true, sink);
    }
    return count;
  }

  /** Returns how many reads will have gone since the last fence. */
  private int describeSend(long side, Requests requests, int index) {
    long request = side + Sender.REQUEST;
    int reads = Raw.getInt(side + Sender.READS_SINCE_FENCE);
    boolean isRead = requests.opcode(index) == Opcode.READ;
    // The NIC is set to 128 reads at once, whatever the peer serves. A fence waits for them.
    boolean fenced =
        (requests.flags(index) & SendBatch.FENCED) != 0
            || (isRead && reads >= Raw.getInt(side + Sender.READ_DEPTH));
    putSegment(side + Sender.SEGMENT, requests, index);
    Raw.putLong(request + SendWrV2.WR_ID, requests.token(index));
    Raw.putLong(request + SendWrV2.BUF_LIST, side + Sender.SEGMENT);
    Raw.putShort(request + SendWrV2.BUF_NUM, requests.segments(index));
    Raw.putLong(request + SendWrV2.DST_ADDR, requests.remoteAddress(index));
    Raw.putInt(request + SendWrV2.RKEY, (int) requests.remoteKey(index));
    Raw.putInt(request + SendWrV2.OP, Opcodes.of(requests, index));
    // HCCP looks at the ring only while it awaits a signalled request, and would miss the failure
    // of any other. The manager drops the completions that nobody has asked for.
    Raw.putInt(request + SendWrV2.SEND_FLAG, Abi.SEND_SIGNALED | (fenced ? Abi.SEND_FENCE : 0));
    Raw.putInt(request + SendWrV2.IMM_DATA, (int) requests.operand(index));
    AscendWrite.Reduction reduction = Opcodes.reductionOf(requests, index);
    if (reduction != null) {
      Raw.putByte(request + SendWrV2.DATA_TYPE, Opcodes.elementType(reduction));
      Raw.putByte(request + SendWrV2.REDUCE_TYPE, Opcodes.operator(reduction));
    }
    return (fenced ? 0 : reads) + (isRead ? 1 : 0);
  }

  /**
   * A receive always has a segment, and rdma_lite would skip an empty one, leaving in its slot the
   * buffer of an earlier receive.
   */
  private void putSegment(long at, Requests requests, int index) {
    boolean empty = requests.segments(index) == 0;
    Raw.putLong(
        at + SgList.ADDR,
        empty ? Raw.getLong(root + Root.SPARE_BYTE) : requests.segmentAddress(index, 0));
    Raw.putInt(at + SgList.LEN, empty ? 1 : requests.segmentLength(index, 0));
    Raw.putInt(
        at + SgList.LKEY,
        empty ? Raw.getInt(root + Root.SPARE_BYTE_KEY) : (int) requests.segmentKey(index, 0));
  }

  /** The spare byte has taken a message that an empty receive has no room for. */
  private static void failIfOverrun(long side, long entry) {
    int polled = Raw.getInt(side + Receiver.POLLED);
    Raw.putInt(side + Receiver.POLLED, polled + 1);
    if (Raw.getByte(emptyMark(side, polled)) != 0
        && Raw.getInt(entry + Abi.Wc.STATUS) == 0
        && Raw.getInt(entry + Abi.Wc.OPCODE) != Abi.WC_RECV_RDMA_WITH_IMM
        && Raw.getInt(entry + Abi.Wc.BYTE_LEN) != 0) {
      Raw.putInt(entry + Abi.Wc.STATUS, WC_LOCAL_LENGTH_ERROR);
    }
  }

  private static long emptyMark(long side, int sequence) {
    return side + Receiver.EMPTY + (sequence & Raw.getInt(side + Receiver.SLOT_MASK));
  }
}
