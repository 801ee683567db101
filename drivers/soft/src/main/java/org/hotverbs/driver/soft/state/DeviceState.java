package org.hotverbs.driver.soft.state;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * A session's way to the off-heap state. Handing a device over is handing over these two values.
 */
public final class DeviceState {
  static final String SNAPSHOT_FORMAT = "soft";
  static final int SNAPSHOT_VERSION = 1;
  private static final int SNAPSHOT_BYTES = 2 * Long.BYTES;
  private static final long MAGIC = 0x736f_6674_726f_6f74L; // "softroot"

  private @Nullable Holdings holdings;
  private long root;

  /** It never changes, so a swap's rehearsal leaves the pause next to nothing to do. */
  private @Nullable Snapshot snapshot;

  /** Makes the state of a device with no queues and no socket. */
  public void create(Holdings owner, GidAddress gid, int udpPort, int mtu, int windowBytes) {
    root = owner.allocate(Root.BYTES);
    holdings = owner;
    snapshot = null;
    store(root, Root.MAGIC, MAGIC);
    store(root, Root.GID_PREFIX, gid.prefix());
    store(root, Root.GID_INTERFACE, gid.interfaceId());
    store(root, Root.UDP_PORT, udpPort);
    store(root, Root.MTU, mtu);
    store(root, Root.WINDOW, windowBytes);
  }

  public Snapshot snapshot() {
    if (snapshot == null) {
      snapshot =
          new Snapshot(
              SNAPSHOT_FORMAT,
              SNAPSHOT_VERSION,
              ByteBuffer.allocate(SNAPSHOT_BYTES).putLong(holdings().id()).putLong(root).array());
    }
    return snapshot;
  }

  public void restore(Snapshot given) {
    if (given.equals(snapshot)) {
      // Throws if the device was closed since.
      holdings = Holdings.find(holdings().id());
      return;
    }
    ByteBuffer payload = given.payload(SNAPSHOT_FORMAT, SNAPSHOT_VERSION);
    if (payload.remaining() != SNAPSHOT_BYTES) {
      throw new RdmaException(
          RdmaException.Kind.FAILED, "the snapshot is damaged: length=" + payload.remaining());
    }
    Holdings owner = Holdings.find(payload.getLong());
    long address = payload.getLong();
    if (!owner.isAllocated(address) || load(address, Root.MAGIC) != MAGIC) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the snapshot does not lead to a software device: root=0x" + Long.toHexString(address));
    }
    holdings = owner;
    root = address;
    snapshot = given;
  }

  public Holdings holdings() {
    if (holdings == null) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE, "the session has no device: open or restore it first");
    }
    return holdings;
  }

  public long root() {
    return root;
  }

  public GidAddress gid() {
    return new GidAddress(load(root, Root.GID_PREFIX), load(root, Root.GID_INTERFACE));
  }

  public int udpPort() {
    return (int) load(root, Root.UDP_PORT);
  }

  public int mtu() {
    return (int) load(root, Root.MTU);
  }

  public int socket() {
    return (int) load(root, Root.SOCKET);
  }

  public boolean isIpv4() {
    return load(root, Root.GID_PREFIX) == 0 && load(root, Root.GID_INTERFACE) >>> 32 == 0xffff;
  }

  public void count(Counter counter) {
    increase(root, counter.field(), 1);
  }

  public void countSharedPackets(int packets, int bytes) {
    increase(root, Counter.SENT_PACKETS.field(), packets);
    increase(root, Counter.SHM_SENT_PACKETS.field(), packets);
    increase(root, Counter.SENT_BYTES.field(), bytes);
  }

  /** Counts those of a run's packets that have no record of their own. */
  public void countRun(int packets, Counter total, Counter shared) {
    increase(root, total.field(), packets - 1);
    increase(root, shared.field(), packets - 1);
  }

  /** Returns how many packets the device has sent and received. */
  public long packets() {
    return load(root, Counter.SENT_PACKETS.field()) + load(root, Counter.RECEIVED_PACKETS.field());
  }

  public Map<String, Long> counters() {
    Map<String, Long> values = new LinkedHashMap<>();
    for (Counter counter : Counter.values()) {
      values.put(counter.name().toLowerCase(Locale.ROOT), load(root, counter.field()));
    }
    return values;
  }
}
