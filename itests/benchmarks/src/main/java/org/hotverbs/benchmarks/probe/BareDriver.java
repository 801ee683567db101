package org.hotverbs.benchmarks.probe;

import java.util.OptionalLong;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;

/**
 * {@link PostAndPoll}'s single requests, given straight to a driver: no handle, gate, check or
 * ledger.
 */
final class BareDriver implements Load, CompletionSink, AutoCloseable {
  private final Session session;
  private final long completions;
  private final long queuePair;
  private final Requests requests = new Requests(1, 1);
  private long expected;

  BareDriver(Driver driver, DeviceInfo device) {
    session = driver.newSession(device);
    session.open();
    session.resume();
    long context = session.openContext(1, device.ports().get(0).gids().get(0));
    completions = session.createCompletionQueue(context, 2);
    queuePair =
        session.createQueuePair(
            context, new QueuePairSpec(completions, completions, OptionalLong.empty(), 1, 1, 1, 0));
  }

  @Override
  public long run(int count) {
    for (int i = 0; i < count; i++) {
      postAndPoll();
    }
    return count;
  }

  long pollEmpty(int count) {
    for (int i = 0; i < count; i++) {
      if (session.poll(completions, this, 1, true) != 0) {
        throw new IllegalStateException("a completion came from nowhere");
      }
    }
    return count;
  }

  // The stand-in follows no address.
  private void postAndPoll() {
    requests.setRequest(0, expected, Opcode.WRITE, SendBatch.SIGNALLED, PostAndPoll.BYTES, 1);
    requests.setSegment(0, 0, 0, PostAndPoll.BYTES, 0);
    requests.setRemote(0, 0, 0);
    requests.setSize(1);
    if (session.postSend(queuePair, requests) != 1
        || session.poll(completions, this, 1, true) != 1) {
      throw new IllegalStateException("the request did not complete");
    }
  }

  @Override
  public void sent(long token) {
    if (token != expected++) {
      throw new IllegalStateException("wrong completion: token=" + token);
    }
  }

  @Override
  public void received(long token, int queuePairNumber, Opcode opcode, int length, long immediate) {
    throw new IllegalStateException("no receive was posted");
  }

  @Override
  public void failed(long token, int queuePairNumber, Status status) {
    throw new IllegalStateException(status.explanation());
  }

  @Override
  public void close() {
    session.detach();
    ((Holdings) session.resources()).close();
  }
}
