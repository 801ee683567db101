package org.hotverbs.stress;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Handles that all threads share. The newest are picked most, but dead ones stay within reach. */
final class Shelf<T> {
  private final List<T> items = new ArrayList<>();

  synchronized T add(T item) {
    items.add(item);
    return item;
  }

  /** Picks among the newest {@code window} items, and now and then among all. */
  synchronized T pick(Random random, int window) {
    int reach = random.nextInt(16) == 0 ? items.size() : Math.min(window, items.size());
    return items.get(items.size() - 1 - random.nextInt(reach));
  }

  synchronized List<T> all() {
    return List.copyOf(items);
  }
}
