package org.hotverbs.driver.urma;

import org.hotverbs.driver.urma.Records.Completion;
import org.hotverbs.driver.urma.Records.Link;
import org.hotverbs.ffi.Raw;

/** A completion queue's hash table of its queue pairs, by the ids that completion records carry. */
final class Links {
  private static final int BUCKETS = (Completion.BYTES - Completion.BUCKETS) / Long.BYTES;

  private Links() {}

  static long key(int id, boolean jetty) {
    return Integer.toUnsignedLong(id) | (jetty ? 1L << Integer.SIZE : 0);
  }

  /** Returns the key of a jfr that waits to be deleted, which its link has in place of a pair. */
  static long deferredKey(int id) {
    return Integer.toUnsignedLong(id) | 2L << Integer.SIZE;
  }

  static void add(long completion, long link, long key, long pair) {
    long bucket = bucket(completion, key);
    Raw.putLong(link + Link.KEY, key);
    Raw.putLong(link + Link.PAIR, pair);
    Raw.putLong(link + Link.NEXT, Raw.getLong(bucket));
    Raw.putLong(bucket, link);
  }

  /** Does nothing if the link is not in the table. */
  static void remove(long completion, long link) {
    for (long at = bucket(completion, Raw.getLong(link + Link.KEY));
        Raw.getLong(at) != 0;
        at = Raw.getLong(at) + Link.NEXT) {
      if (Raw.getLong(at) == link) {
        Raw.putLong(at, Raw.getLong(link + Link.NEXT));
        return;
      }
    }
  }

  /** Returns the queue pair, or 0. */
  static long find(long completion, long key) {
    long link = findLink(completion, key);
    return link == 0 ? 0 : Raw.getLong(link + Link.PAIR);
  }

  static long findLink(long completion, long key) {
    long link = Raw.getLong(bucket(completion, key));
    while (link != 0 && Raw.getLong(link + Link.KEY) != key) {
      link = Raw.getLong(link + Link.NEXT);
    }
    return link;
  }

  private static long bucket(long completion, long key) {
    return completion + Completion.BUCKETS + (key & (BUCKETS - 1)) * Long.BYTES;
  }
}
