package org.hotverbs.manager.internal.handles;

import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Finds the ledger that a token names, among those that report to one completion queue. */
class LedgerTable {
  private static final int INDEX_BITS = 22;
  private static final int INDEX_MASK = (1 << INDEX_BITS) - 1;

  private final BitSet used = new BitSet();
  private @Nullable Ledger[] ledgers = new Ledger[2];
  // The rest of a tag, so that a late completion does not reach a ledger that took over an index.
  private int generation;

  void add(Ledger ledger) {
    int index = used.nextClearBit(0);
    if (index == ledgers.length) {
      ledgers = Arrays.copyOf(ledgers, index * 2);
    }
    used.set(index);
    ledgers[index] = ledger;
    ledger.setTag(++generation << INDEX_BITS | index);
  }

  void remove(Ledger ledger) {
    used.clear(ledger.tag() & INDEX_MASK);
    ledgers[ledger.tag() & INDEX_MASK] = null;
  }

  @Nullable Ledger find(long token) {
    int tag = (int) (token >>> 32);
    Ledger ledger = (tag & INDEX_MASK) < ledgers.length ? ledgers[tag & INDEX_MASK] : null;
    return ledger != null && ledger.tag() == tag ? ledger : null;
  }
}
