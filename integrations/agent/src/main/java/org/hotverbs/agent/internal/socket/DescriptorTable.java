package org.hotverbs.agent.internal.socket;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Finds things by the number of a descriptor, with no lock. */
final class DescriptorTable<T> {
  private volatile AtomicReferenceArray<@Nullable T> slots = new AtomicReferenceArray<>(0);

  @Nullable T get(int number) {
    AtomicReferenceArray<@Nullable T> now = slots;
    return number >= 0 && number < now.length() ? now.get(number) : null;
  }

  synchronized void put(int number, @Nullable T value) {
    AtomicReferenceArray<@Nullable T> now = slots;
    if (number >= now.length()) {
      AtomicReferenceArray<@Nullable T> larger = new AtomicReferenceArray<>(2 * number + 1);
      for (int i = 0; i < now.length(); i++) {
        larger.set(i, now.get(i));
      }
      now = larger;
    }
    now.set(number, value);
    slots = now;
  }
}
