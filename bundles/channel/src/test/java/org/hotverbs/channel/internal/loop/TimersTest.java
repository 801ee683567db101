package org.hotverbs.channel.internal.loop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TimersTest {
  @Test
  void theEarliestComesFirstThroughAnyChangesAndAcrossTheClocksWrap() {
    SplittableRandom random = new SplittableRandom(1);
    List<Task> tasks = Stream.generate(() -> new Task(null, () -> {})).limit(600).toList();
    Map<Task, Long> expected = new HashMap<>();
    Timers timers = new Timers();
    long origin = Long.MAX_VALUE - 500;
    for (int i = 0; i < 20_000; i++) {
      Task task =
          i % 7 == 6 && !expected.isEmpty() ? timers.earliest() : tasks.get(random.nextInt(600));
      if (random.nextInt(3) == 0) {
        timers.remove(task);
        expected.remove(task);
      } else {
        expected.put(task, random.nextLong(1000));
        timers.set(task, origin + expected.get(task));
      }
      assertEquals(
          expected.values().stream().min(Long::compare),
          Optional.ofNullable(timers.earliest()).map(expected::get));
    }
  }
}
