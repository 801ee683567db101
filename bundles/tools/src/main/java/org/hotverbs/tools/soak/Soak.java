package org.hotverbs.tools.soak;

import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.SwapReport;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;

/** Keeps verified traffic going on one thread, while the caller's swaps the driver. */
public final class Soak {
  public static final int MAX_CONNECTIONS = 2000;
  public static final Duration DEFAULT_PATIENCE = Duration.ofSeconds(30);

  private final DeviceManager manager;
  private final RdmaDevice device;
  private final RdmaDevice peer;
  private final int connections;
  private final Duration patience;

  /** Prepares a soak; requests count as lost when traffic has stood still for {@code patience}. */
  public Soak(
      DeviceManager manager,
      RdmaDevice device,
      RdmaDevice peer,
      int connections,
      Duration patience) {
    this.manager = manager;
    this.device = device;
    this.peer = peer;
    this.connections = connections;
    this.patience = patience;
  }

  /**
   * Runs for at least {@code least}, with the swaps spread over that time and traffic between any
   * two.
   */
  public SoakReport run(Duration least, int swaps, Consumer<SwapReport> onSwap)
      throws InterruptedException {
    Histogram pauses = new Histogram(3);
    Histogram recoveries = new Histogram(3);
    Histogram ratesWhileLoading = new Histogram(3);
    String error = null;
    Traffic traffic;
    try (RdmaContext here = device.open();
        RdmaContext there = peer.open()) {
      traffic = new Traffic(here, there, connections, patience);
      Thread thread = Threads.daemon("soak", traffic);
      thread.start();
      long start = System.nanoTime();
      Duration stretch = least.dividedBy(swaps + 1L);
      try {
        for (int number = 1;
            traffic.awaitProgress(start + stretch.multipliedBy(number).toNanos())
                && number <= swaps;
            number++) {
          long began = System.nanoTime();
          SwapReport swap = manager.swap(device.name(), device.driver());
          pauses.recordValue(swap.pause().toNanos() / 1000);
          onSwap.accept(swap);
          if (stretch.toNanos() >= 2 * RateHistory.SPAN_NANOS) {
            long handedOver = timeOfHandOver();
            if (traffic.awaitProgress(handedOver + RateHistory.SPAN_NANOS)) {
              RateHistory.Dip dip = traffic.history.dip(began, handedOver);
              recoveries.recordValue(dip.recoveryMillis());
              ratesWhileLoading.recordValue(dip.percentWhileLoading());
            }
          }
        }
      } catch (RdmaException e) {
        error = e.getMessage();
      } catch (InterruptedException e) {
        error = "the soak was interrupted"; // What it has checked so far is still worth reporting.
      } finally {
        traffic.finish();
        thread.join();
      }
    }
    Tally tally = traffic.tally;
    return new SoakReport(
        device.name(),
        device.driver(),
        tally.completed,
        tally.lost,
        tally.duplicated,
        tally.reordered,
        tally.corrupt,
        pauses.getTotalCount(),
        pauses.getTotalCount() == 0
            ? null
            : new SoakReport.Pauses(
                pauses.getValueAtPercentile(50),
                pauses.getValueAtPercentile(99),
                pauses.getMaxValue()),
        recoveries.getTotalCount() == 0
            ? null
            : new SoakReport.Recovery(
                recoveries.getValueAtPercentile(50),
                recoveries.getMaxValue(),
                ratesWhileLoading.getValueAtPercentile(50)),
        traffic.longestGapNanos / 1000,
        tally.error != null ? tally.error : error);
  }

  /** A swap returns only when the old driver is unloaded, so its event tells the time better. */
  private long timeOfHandOver() {
    Instant time =
        manager.events().stream()
            .filter(event -> event.kind() == DeviceEvent.Kind.SWAPPED)
            .map(DeviceEvent::time)
            .reduce((earlier, later) -> later)
            .orElseGet(Instant::now);
    return System.nanoTime() - Math.max(0, Duration.between(time, Instant.now()).toNanos());
  }
}
