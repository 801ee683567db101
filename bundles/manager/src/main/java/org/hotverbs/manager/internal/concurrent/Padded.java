package org.hotverbs.manager.internal.concurrent;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Keeps a subclass's longs a cache line from the object before it. Unlike an array's elements,
 * fields need no bounds check.
 */
public abstract class Padded {
  @SuppressWarnings("unused")
  private long before1, before2, before3, before4, before5, before6, before7;

  protected Padded() {}

  /** Returns a handle to a long of the class that made the lookup. */
  protected static VarHandle field(MethodHandles.Lookup lookup, String name) {
    try {
      return lookup.findVarHandle(lookup.lookupClass(), name, long.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("no such field: name=" + name, e);
    }
  }
}
