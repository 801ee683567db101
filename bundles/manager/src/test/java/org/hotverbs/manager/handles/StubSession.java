package org.hotverbs.manager.handles;

import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.Set;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;

/** A session with no device, whose calls a test overrides. It follows no address. */
public class StubSession implements Session {
  private long handles;

  @Override
  public void open() {}

  @Override
  public void restore(Snapshot snapshot) {}

  @Override
  public void resume() {}

  @Override
  public void pause() {}

  @Override
  public Snapshot snapshot() {
    return new Snapshot("stub", 1, new byte[0]);
  }

  @Override
  public void detach() {}

  @Override
  public AutoCloseable resources() {
    return () -> {};
  }

  @Override
  public Capabilities capabilities() {
    return new Capabilities(1, EnumSet.allOf(Feature.class), 64, 64, 1, 0, 4096, 1);
  }

  @Override
  public void drainEvents(EventSink sink, Runnable wakeup) {}

  @Override
  public long openContext(int port, Gid source) {
    return ++handles;
  }

  @Override
  public void closeContext(long context) {}

  @Override
  public long createCompletionQueue(long context, int capacity) {
    return ++handles;
  }

  @Override
  public void destroyCompletionQueue(long queue) {}

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    return ++handles;
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return (int) queuePair;
  }

  @Override
  public QueueAddress address(long queuePair) {
    return QueueAddress.fromBytes(new byte[1]);
  }

  @Override
  public void connect(
      long queuePair, QueueAddress peer, ConnectOptions options, int serviceLevel) {}

  @Override
  public void halt(long queuePair) {}

  @Override
  public void reset(long queuePair) {}

  @Override
  public void destroyQueuePair(long queuePair) {}

  @Override
  public Registration register(long context, ByteBuffer buffer, Set<Access> access) {
    return new Registration(++handles, 0, 0);
  }

  @Override
  public Registration register(long context, long address, long length, Set<Access> access) {
    return new Registration(++handles, address, 0);
  }

  @Override
  public RegionDescriptor describeRegion(Registration region, long offset, long length) {
    return new VerbsRegion(offset, length, 0).toDescriptor();
  }

  @Override
  public void deregister(long region) {}

  @Override
  public Registration importRegion(long context, RegionDescriptor descriptor) {
    return new Registration(++handles, 0, 0);
  }

  @Override
  public void unimportRegion(long region) {}

  @Override
  public int postSend(long queuePair, Requests requests) {
    return requests.size();
  }

  @Override
  public int postReceive(long queuePair, Requests requests) {
    return requests.size();
  }

  @Override
  public int poll(long completionQueue, CompletionSink sink, int max, boolean detailed) {
    return 0;
  }

  @Override
  public boolean arm(long completionQueue, Runnable wakeup) {
    return true;
  }
}
