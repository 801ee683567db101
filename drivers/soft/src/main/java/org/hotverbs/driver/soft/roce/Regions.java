package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.util.random.RandomGenerator;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.driver.soft.state.Work;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.spi.Registration;

/**
 * Registered memory, in a hash table under random keys. All access to it goes through here and
 * looks its key up anew, so that none outlasts a deregistration.
 */
public final class Regions {
  public static final int LOCAL_READ = 1;
  public static final int LOCAL_WRITE = 2;
  public static final int REMOTE_READ = 4;
  public static final int REMOTE_WRITE = 8;
  public static final int REMOTE_ATOMIC = 16;

  private static final int NEXT = 0;
  private static final int KEY = 8;
  private static final int CONTEXT = 16;
  private static final int RIGHTS = 24;
  private static final int ADDRESS = 32;
  private static final int LENGTH = 40;
  private static final int REMOTE_ADDRESS = 48;
  private static final int BYTES = 56;

  private static final int FIRST_BUCKETS = 64;
  private static final long PAGE_MASK = 0xfff;

  private final DeviceState state;

  Regions(DeviceState state) {
    this.state = state;
  }

  public Registration add(
      long context, long address, long length, int rights, RandomGenerator random) {
    if (load(state.root(), Root.REGION_COUNT) >= load(state.root(), Root.REGION_MASK)) {
      grow();
    }
    long key;
    do {
      key = Integer.toUnsignedLong(random.nextInt());
    } while (key == 0 || find(key) != 0);
    long region = state.holdings().allocate(BYTES);
    store(region, KEY, key);
    store(region, CONTEXT, context);
    store(region, RIGHTS, rights);
    store(region, ADDRESS, address);
    store(region, LENGTH, length);
    // Peers learn the alignment, which atomics need, and nothing else of the address space.
    store(region, REMOTE_ADDRESS, ((random.nextLong() >>> 2) & ~PAGE_MASK) | (address & PAGE_MASK));
    link(region);
    increase(state.root(), Root.REGION_COUNT, 1);
    return new Registration(region, address, key);
  }

  public void remove(long region) {
    long link = bucket(load(region, KEY));
    while (Raw.getLong(link) != region) {
      link = Raw.getLong(link) + NEXT;
    }
    Raw.putLong(link, load(region, NEXT));
    increase(state.root(), Root.REGION_COUNT, -1);
    state.holdings().free(region);
  }

  public static VerbsRegion describe(long region, long offset, long length) {
    return new VerbsRegion(load(region, REMOTE_ADDRESS) + offset, length, (int) load(region, KEY));
  }

  /** Returns where a range that a queue pair's peer names lies, or 0 if it may not use it so. */
  long resolve(long qp, long key, long remoteAddress, long length, int right) {
    long region = find(key);
    if (region == 0) {
      return 0;
    }
    long offset = remoteAddress - load(region, REMOTE_ADDRESS);
    return allows(region, qp, offset, length, right) ? load(region, ADDRESS) + offset : 0;
  }

  /** Returns where a segment starts, or 0 unless it has so many bytes that may be used so. */
  long locate(long qp, long segment, int length, int right) {
    long memory = load(segment, Work.SEGMENT_ADDRESS);
    long region = find(load(segment, Work.SEGMENT_KEY));
    return region != 0
            && length <= load(segment, Work.SEGMENT_LENGTH)
            && allows(region, qp, memory - load(region, ADDRESS), length, right)
        ? memory
        : 0;
  }

  /** Copies a part of a request's memory to {@code to}; returns false if it is not registered. */
  boolean gather(long qp, long segments, long offset, long to, int length) {
    return transfer(qp, segments, offset, to, length, LOCAL_READ);
  }

  /**
   * Copies into a part of a request's memory; returns false if it is not registered or writable.
   */
  boolean scatter(long qp, long segments, long offset, long from, int length) {
    return transfer(qp, segments, offset, from, length, LOCAL_WRITE);
  }

  private boolean transfer(
      long qp, long segments, long offset, long packet, int length, int right) {
    long skip = offset;
    int done = 0;
    for (long segment = segments; done < length; segment += Work.SEGMENT_BYTES) {
      long available = load(segment, Work.SEGMENT_LENGTH) - skip;
      if (available <= 0) {
        skip = -available;
        continue;
      }
      int piece = (int) Math.min(available, length - done);
      long memory = load(segment, Work.SEGMENT_ADDRESS) + skip;
      long region = find(load(segment, Work.SEGMENT_KEY));
      if (region == 0 || !allows(region, qp, memory - load(region, ADDRESS), piece, right)) {
        return false;
      }
      if (right == LOCAL_WRITE) {
        Raw.copy(packet + done, memory, piece);
      } else {
        Raw.copy(memory, packet + done, piece);
      }
      done += piece;
      skip = 0;
    }
    return true;
  }

  private static boolean allows(long region, long qp, long offset, long length, int right) {
    return (load(region, RIGHTS) & right) != 0
        && load(region, CONTEXT) == load(qp, Qp.CONTEXT)
        && offset >= 0
        && offset <= load(region, LENGTH) - length;
  }

  private long find(long key) {
    if (load(state.root(), Root.REGION_COUNT) == 0) {
      return 0;
    }
    long region = Raw.getLong(bucket(key));
    while (region != 0 && load(region, KEY) != key) {
      region = load(region, NEXT);
    }
    return region;
  }

  private long bucket(long key) {
    return load(state.root(), Root.REGION_BUCKETS)
        + (key & load(state.root(), Root.REGION_MASK)) * Long.BYTES;
  }

  private void link(long region) {
    long bucket = bucket(load(region, KEY));
    store(region, NEXT, Raw.getLong(bucket));
    Raw.putLong(bucket, region);
  }

  private void grow() {
    long root = state.root();
    long old = load(root, Root.REGION_BUCKETS);
    int oldCount = old == 0 ? 0 : (int) load(root, Root.REGION_MASK) + 1;
    int count = Math.max(FIRST_BUCKETS, 2 * oldCount);
    store(root, Root.REGION_BUCKETS, state.holdings().allocate(count * Long.BYTES));
    store(root, Root.REGION_MASK, count - 1);
    for (int i = 0; i < oldCount; i++) {
      long region = load(old, i * Long.BYTES);
      while (region != 0) {
        long next = load(region, NEXT);
        link(region);
        region = next;
      }
    }
    state.holdings().free(old);
  }
}
