package org.hotverbs.driver.libfabric.rc;

import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import java.util.Set;
import org.hotverbs.driver.libfabric.state.Pair;
import org.hotverbs.driver.libfabric.state.Region;
import org.hotverbs.driver.libfabric.state.Root;
import org.hotverbs.driver.libfabric.state.Table;
import org.hotverbs.driver.libfabric.state.Work;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Access;
import org.hotverbs.spi.Registration;

/** Checks every access to an application's memory, at the moment of the copy. */
public final class Regions {
  /** The key of a segment that lies in its request. */
  static final long INLINE = 0;

  private final long table;

  public Regions(long root) {
    table = get(root, Root.REGIONS);
  }

  public Registration register(
      Holdings holdings, long context, long address, long length, Set<Access> access, long random) {
    Table.requireRoom(table, "regions");
    long rights = access.stream().mapToLong(right -> 1L << right.ordinal()).sum();
    long region = holdings.allocate(Region.BYTES);
    long key = random * Table.SIZE + Table.insert(table, region);
    set(region, Region.KEY, key);
    set(region, Region.CONTEXT, context);
    set(region, Region.ADDRESS, address);
    set(region, Region.LENGTH, length);
    set(region, Region.RIGHTS, rights);
    return new Registration(region, address, key);
  }

  public void deregister(Holdings holdings, long region) {
    Table.remove(table, get(region, Region.KEY) & (Table.SIZE - 1));
    holdings.free(region);
  }

  /** Says whether a pair's peer may use a range so. An empty one needs no key, as on a NIC. */
  boolean allows(long pair, long key, long address, long length, Access right) {
    long region = find(key);
    if (length == 0 || region == 0) {
      return length == 0;
    }
    long offset = address - get(region, Region.ADDRESS);
    return get(region, Region.CONTEXT) == get(pair, Pair.CONTEXT)
        && (get(region, Region.RIGHTS) & 1L << right.ordinal()) != 0
        && offset >= 0
        && length > 0
        && offset <= get(region, Region.LENGTH) - length;
  }

  /** Copies a request's bytes out. Returns false if one of its regions has been closed. */
  boolean gather(long work, long offset, long to, int bytes) {
    return copy(work, offset, to, bytes, false);
  }

  boolean scatter(long work, long offset, long from, int bytes) {
    return copy(work, offset, from, bytes, true);
  }

  private boolean copy(long work, long offset, long other, int bytes, boolean inward) {
    long skip = offset;
    int done = 0;
    for (long segment = work + Work.BYTES; done < bytes; segment += Work.SEGMENT_BYTES) {
      int part = (int) Math.min(bytes - done, get(segment, Work.SEGMENT_LENGTH) - skip);
      if (part > 0) {
        long key = get(segment, Work.SEGMENT_KEY);
        if (key != INLINE && find(key) == 0) {
          return false;
        }
        long own = get(segment, Work.SEGMENT_ADDRESS) + skip;
        Raw.copy(inward ? other + done : own, inward ? own : other + done, part);
        done += part;
      }
      skip = Math.max(0, skip - get(segment, Work.SEGMENT_LENGTH));
    }
    return true;
  }

  private long find(long key) {
    long region = Table.find(table, key & (Table.SIZE - 1));
    return region != 0 && get(region, Region.KEY) == key ? region : 0;
  }
}
