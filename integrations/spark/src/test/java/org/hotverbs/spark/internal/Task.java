package org.hotverbs.spark.internal;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;

/** Listens as a reduce task does, and compares each block with its source. */
class Task implements BlockFetchingListener {
  final List<String> ids;
  final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final Cluster cluster;
  private final Queue<String> answered = new ConcurrentLinkedQueue<>();

  Task(Cluster cluster, List<String> ids) {
    this.cluster = cluster;
    this.ids = ids;
  }

  @Override
  public void onBlockFetchSuccess(String id, ManagedBuffer block) {
    try (InputStream got = block.createInputStream();
        InputStream source = cluster.find(id).createInputStream()) {
      if (!Arrays.equals(source.readAllBytes(), got.readAllBytes())) {
        failures.add(new AssertionError(id + " differs from its source"));
      }
    } catch (IOException e) {
      failures.add(e);
    }
    answered.add(id);
  }

  @Override
  public void onBlockFetchFailure(String id, Throwable failure) {
    failures.add(failure);
    answered.add(id);
  }

  int answers() {
    return answered.size();
  }

  /** Waits until each block has had exactly one answer. */
  Task awaitAnswers() {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(() -> answered.size() >= ids.size());
    assertEquals(ids.stream().sorted().toList(), answered.stream().sorted().toList());
    return this;
  }

  void succeed() {
    assertEquals(List.of(), List.copyOf(awaitAnswers().failures));
  }
}
