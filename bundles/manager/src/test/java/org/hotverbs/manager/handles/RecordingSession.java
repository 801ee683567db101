package org.hotverbs.manager.handles;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.IntStream;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;

/** A session that notes what is posted, and completes it at the next poll. */
class RecordingSession extends StubSession {
  record Posted(
      long token,
      Opcode opcode,
      int flags,
      int immediate,
      long address,
      int length,
      long remoteAddress) {
    /** Clears the fields that a request does not use. */
    static Posted of(
        long token,
        Opcode opcode,
        int flags,
        int immediate,
        long address,
        int length,
        long remote) {
      return new Posted(
          token,
          opcode,
          flags,
          (flags & SendBatch.IMMEDIATE) == 0 ? 0 : immediate,
          length == 0 ? 0 : address,
          length,
          opcode == Opcode.SEND ? 0 : remote);
    }
  }

  final List<Posted> posted = new ArrayList<>();
  private final ArrayDeque<Posted> underWay = new ArrayDeque<>();
  private long imports;

  @Override
  public Capabilities capabilities() {
    return new Capabilities(1, EnumSet.allOf(Feature.class), 64, 64, 2, 16, 48, 1);
  }

  @Override
  public Registration importRegion(long context, RegionDescriptor descriptor) {
    return new Registration(++imports, 1000 * imports, 0);
  }

  @Override
  public int postSend(long queuePair, Requests requests) {
    return accept(
        IntStream.range(0, requests.size())
            .mapToObj(
                i ->
                    Posted.of(
                        requests.token(i),
                        requests.opcode(i),
                        requests.flags(i),
                        (int) requests.operand(i),
                        requests.segmentAddress(i, 0),
                        requests.length(i),
                        requests.remoteAddress(i)))
            .toList());
  }

  final int accept(List<Posted> requests) {
    posted.addAll(requests);
    underWay.addAll(requests);
    return requests.size();
  }

  @Override
  public int poll(long completionQueue, CompletionSink sink, int max, boolean detailed) {
    int count = 0;
    while (count < max && !underWay.isEmpty()) {
      Posted request = underWay.remove();
      if ((request.flags() & SendBatch.SIGNALLED) != 0) {
        sink.sent(request.token());
        count++;
      }
    }
    return count;
  }
}
