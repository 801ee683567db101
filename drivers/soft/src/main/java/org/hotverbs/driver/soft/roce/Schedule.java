package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.store;

import java.util.function.LongConsumer;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Root;

/** Which queue pairs have something to do, and when. Nothing ever looks at those that have not. */
public final class Schedule {
  public final Doorbells doorbells;
  public final QpList senders;
  final QpList responders;

  /** Those that stopped with no completion to show for it, until the manager has heard. */
  public final QpList failures;

  public final Timers timers;
  final CongestionWindows windows;
  private final LongConsumer addSender;

  Schedule(DeviceState state) {
    doorbells = new Doorbells(state::root);
    senders = new QpList(state, Root.SENDERS, Qp.SENDER_LINKS);
    responders = new QpList(state, Root.RESPONDERS, Qp.RESPONDER_LINKS);
    failures = new QpList(state, Root.FAILURES, Qp.FAILURE_LINKS);
    timers = new Timers(state);
    windows = new CongestionWindows(state);
    addSender = senders::add;
  }

  /** Makes senders of the queue pairs that have new posts. */
  void answerDoorbells() {
    doorbells.drainInto(addSender);
  }

  public boolean hasWork() {
    return doorbells.anyRung()
        || !responders.isEmpty()
        || (!senders.isEmpty() && windows.deviceHasRoom());
  }

  void stop(long qp) {
    store(qp, Qp.STATE, Qp.STOPPED);
    senders.remove(qp);
    responders.remove(qp);
    timers.remove(qp);
    windows.releaseAll(qp);
  }
}
