package org.hotverbs.channel.internal.loop;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tasks by their deadlines: a binary heap in which each knows its place, so it can leave early. */
final class Timers {
  static final int ABSENT = -1;

  /** Spare places, so that work which fails on a full heap can still be put off. */
  private static final int RESERVE = 64;

  private @Nullable Task[] heap = new Task[4 * RESERVE];
  private int size;

  @Nullable Task earliest() {
    return heap[0];
  }

  void set(Task task, long deadline) {
    remove(task);
    if (size + RESERVE > heap.length) {
      grow();
    }
    task.deadline = deadline;
    settle(task, size++);
  }

  void remove(Task task) {
    int hole = task.heapIndex;
    if (hole != ABSENT) {
      Task last = at(--size);
      heap[size] = null;
      task.heapIndex = ABSENT;
      if (last != task) {
        settle(last, hole);
      }
    }
  }

  private void grow() {
    try {
      heap = Arrays.copyOf(heap, 2 * heap.length);
    } catch (OutOfMemoryError e) {
      if (size == heap.length) {
        throw e;
      }
    }
  }

  /** Moves a hole up or down to where the task belongs, and puts it there. */
  private void settle(Task task, int start) {
    int hole = start;
    while (hole > 0 && isBefore(task, at((hole - 1) / 2))) {
      hole = fill(hole, (hole - 1) / 2);
    }
    for (int child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
      int earlier = child + 1 < size && isBefore(at(child + 1), at(child)) ? child + 1 : child;
      if (!isBefore(at(earlier), task)) {
        break;
      }
      hole = fill(hole, earlier);
    }
    heap[hole] = task;
    task.heapIndex = hole;
  }

  private int fill(int hole, int from) {
    heap[hole] = at(from);
    at(hole).heapIndex = hole;
    return from;
  }

  private Task at(int index) {
    return Objects.requireNonNull(heap[index]);
  }

  private static boolean isBefore(Task one, Task other) {
    return one.deadline - other.deadline < 0;
  }
}
