package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.state.DeviceState;

/** A first-in, first-out list of queue pairs, linked through their own records. */
public final class QpList {
  /** Ends the list, since a link of 0 says that a queue pair is not in it. */
  private static final long END = -1;

  private final DeviceState state;
  private final int head;
  private final int tail;
  private final int next;
  private final int previous;

  QpList(DeviceState state, int rootField, int linksField) {
    this.state = state;
    head = rootField;
    tail = rootField + Long.BYTES;
    next = linksField;
    previous = linksField + Long.BYTES;
  }

  public boolean isEmpty() {
    return load(state.root(), head) <= 0;
  }

  /** Appends a queue pair, unless it is in the list. */
  public void add(long qp) {
    if (load(qp, next) != 0) {
      return;
    }
    long root = state.root();
    long last = isEmpty() ? END : load(root, tail);
    store(qp, next, END);
    store(qp, previous, last);
    if (last == END) {
      store(root, head, qp);
    } else {
      store(last, next, qp);
    }
    store(root, tail, qp);
  }

  /** Removes and returns the first queue pair of a list that is not empty. */
  public long take() {
    long qp = load(state.root(), head);
    remove(qp);
    return qp;
  }

  public void remove(long qp) {
    long after = load(qp, next);
    if (after == 0) {
      return;
    }
    long before = load(qp, previous);
    if (before == END) {
      store(state.root(), head, after);
    } else {
      store(before, next, after);
    }
    if (after == END) {
      store(state.root(), tail, before);
    } else {
      store(after, previous, before);
    }
    store(qp, next, 0);
  }
}
