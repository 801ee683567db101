package org.hotverbs.manager.internal.lifecycle;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.hotverbs.manager.IdleDriver;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.manager.internal.handles.SessionGuard;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandOverTest {
  private final List<String> calls = new CopyOnWriteArrayList<>();
  private final List<String> callsWithOpenGates = new CopyOnWriteArrayList<>();
  private final SessionGuard guard = new SessionGuard();
  private final Semaphore release = new Semaphore(0);
  private final Session old = session("old");
  private final Session next = session("next");
  private ManagerContext context;
  private volatile String throwsIn = "";
  private volatile String hangsIn = "";

  private Session session(String name) {
    return IdleDriver.session(
        (method, usual) -> {
          String call = name + "." + method;
          calls.add(call);
          if (guard.serving() != null) {
            callsWithOpenGates.add(call);
          }
          if (call.equals(throwsIn)) {
            throw new IllegalStateException("planted");
          } else if (call.equals(hangsIn)) {
            release.acquireUninterruptibly();
          }
          return usual.call();
        });
  }

  private HandOver handOver(Session to, int maxPauseMillis) {
    context =
        new ManagerContext(
            Settings.of(Map.of(Settings.MAX_PAUSE_MILLIS, Integer.toString(maxPauseMillis))));
    guard.openGates(old);
    return new HandOver(context, guard, old, to);
  }

  @AfterEach
  void stop() {
    release.release();
    context.workers().close();
  }

  @Test
  void everyStepRunsBehindClosedGatesAndTheNextSessionServes() {
    assertEquals("idle", handOver(next, 10_000).perform().snapshot().format());
    assertEquals(List.of("old.tryPause", "old.snapshot", "next.restore", "next.resume"), calls);
    assertEquals(List.of(), callsWithOpenGates);
    assertSame(next, guard.serving());
  }

  @Test
  void withNoSuccessorTheGatesStayClosed() {
    handOver(null, 10_000).perform();
    assertEquals(List.of("old.tryPause", "old.snapshot"), calls);
    assertNull(guard.serving());
  }

  @ParameterizedTest
  @CsvSource({
    "old.tryPause, old.resume",
    "old.snapshot, old.resume",
    "next.restore, old.resume",
    "next.resume, next.pause old.resume"
  })
  void aStepThatThrowsIsUndoneBeforeTheGatesOpen(String step, String undoing) {
    throwsIn = step;
    RdmaException failure = assertThrows(RdmaException.class, handOver(next, 10_000)::perform);
    assertTrue(failure.getMessage().contains("planted"), failure::toString);
    assertEquals(undoing, String.join(" ", calls.subList(calls.indexOf(step) + 1, calls.size())));
    assertEquals(List.of(), callsWithOpenGates);
    assertSame(old, guard.serving());
  }

  @Test
  void aRestoreThatHangsIsGivenUpAndNeverResumed() {
    hangsIn = "next.restore";
    HandOver handOver = handOver(next, 500);
    RdmaException failure = assertThrows(RdmaException.class, handOver::perform);
    assertTrue(failure.getMessage().contains("the new driver's restore"), failure::toString);
    assertSame(old, guard.serving());
    release.release();
    assertEquals(List.of("old.tryPause", "old.snapshot", "next.restore", "old.resume"), calls);
  }

  @Test
  void aPauseThatReturnsTooLateUndoesItself() {
    hangsIn = "old.tryPause";
    HandOver handOver = handOver(next, 500);
    assertThrows(RdmaException.class, handOver::perform);
    assertTrue(handOver.isStuckInPause());
    release.release();
    await().until(() -> !handOver.isStuckInPause());
    assertEquals(List.of("old.tryPause", "old.resume"), calls);
  }

  @Test
  void aCallInFlightKeepsTheOldSessionUntouched() {
    guard.openGates(old);
    Gate gate = guard.newGate();
    assertSame(old, guard.enter(gate));
    RdmaException failure = assertThrows(RdmaException.class, handOver(next, 50)::perform);
    assertEquals(RdmaException.Kind.TIMEOUT, failure.kind());
    assertEquals(List.of(), calls);
    assertSame(old, guard.serving());
  }
}
