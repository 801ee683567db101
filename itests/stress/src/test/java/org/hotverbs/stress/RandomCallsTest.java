package org.hotverbs.stress;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Status;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** The property test. {@code hotverbs.seeds} and {@code hotverbs.seeds.first} choose the runs. */
class RandomCallsTest {
  private static final long FIRST_SEED = Long.getLong("hotverbs.seeds.first", 1);
  private static final long SEEDS = Long.getLong("hotverbs.seeds", 5);

  @TempDir Path sysfs;

  /** The JDK keeps a socket for good once a file channel has been opened, as a manager does. */
  @BeforeAll
  static void initialiseFileChannels() throws IOException {
    Files.newInputStream(Path.of("/dev/null")).close();
  }

  @TestFactory
  Stream<DynamicTest> everyRequestEndsOnceAndInOrderAndNothingIsLeft() {
    Map<String, Long> outcomes = new TreeMap<>();
    return Stream.concat(
        LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
            .mapToObj(
                seed ->
                    DynamicTest.dynamicTest(
                        "seed=" + seed,
                        () ->
                            assertDoesNotThrow(() -> runAndCheckLeaks(seed), "seed=" + seed)
                                .outcomes()
                                .forEach(
                                    (outcome, count) ->
                                        outcomes.merge(outcome, count, Long::sum)))),
        Stream.of(
            DynamicTest.dynamicTest(
                "the runs reached every outcome", () -> assertReached(outcomes))));
  }

  @Test
  void aDroppedCompletionIsFound() {
    assertFound("lost", batch -> batch.subList(batch.size() == 3 ? 1 : 0, batch.size()));
  }

  @Test
  void aRepeatedCompletionIsFound() {
    assertFound(
        "twice",
        batch ->
            Stream.concat(
                    batch.stream(),
                    batch.stream().filter(done -> done.id() != Model.UNTRACKED).skip(2))
                .toList());
  }

  @Test
  void reorderedCompletionsAreFound() {
    assertFound(
        "out of order",
        batch -> {
          List<Done> reversed = new ArrayList<>(batch);
          Collections.reverse(reversed);
          return reversed;
        });
  }

  private void assertFound(String complaint, UnaryOperator<List<Done>> fault) {
    String message =
        assertThrows(AssertionError.class, () -> Storm.run(1, sysfs, fault)).getMessage();
    assertTrue(message.contains(complaint), message);
  }

  private Model runAndCheckLeaks(long seed) throws InterruptedException {
    long firstHoldings = nextHoldings();
    Set<String> before = socketsAndBells();
    Model model = Storm.run(seed, sysfs, UnaryOperator.identity());
    await()
        .pollDelay(Duration.ZERO)
        .atMost(End.PATIENCE)
        .untilAsserted(
            () -> {
              assertEquals(
                  List.of(),
                  Thread.getAllStackTraces().keySet().stream()
                      .map(Thread::getName)
                      .filter(name -> name.startsWith("hotverbs-"))
                      .toList());
              assertEquals(
                  List.of(),
                  socketsAndBells().stream().filter(open -> !before.contains(open)).toList());
            });
    LongStream.range(firstHoldings, nextHoldings())
        .forEach(
            id ->
                assertThrows(
                    RdmaException.class, () -> Holdings.find(id), "native memory is left"));
    return model;
  }

  private static void assertReached(Map<String, Long> outcomes) {
    System.out.println("completions: " + outcomes);
    for (Opcode opcode : EnumSet.range(Opcode.SEND, Opcode.RECEIVE)) {
      for (Status status : EnumSet.of(Status.SUCCESS, Status.FLUSHED, Status.DEVICE_LOST)) {
        assertTrue(
            outcomes.containsKey(opcode + " " + status), "never seen: " + opcode + " " + status);
      }
    }
  }

  private static long nextHoldings() {
    try (Holdings probe = Holdings.create()) {
      return probe.id();
    }
  }

  private static Set<String> socketsAndBells() {
    Set<String> open = new HashSet<>();
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      try {
        String target = Files.readSymbolicLink(descriptor.toPath()).toString();
        if (target.matches("socket:.*|.*(eventfd|timerfd|eventpoll).*")) {
          open.add(descriptor.getName() + "=" + target);
        }
      } catch (IOException closedMeanwhile) {
        // Such as the descriptor of the listing itself.
      }
    }
    return open;
  }
}
