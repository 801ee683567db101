package org.hotverbs.itest.agent;

import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.CloseableIterator;

/**
 * Two task managers in this JVM, which shuffle over the given port and the next. An operation is a
 * job.
 */
final class FlinkProgram implements Program {
  private static final long NUMBERS = 10_000_000;
  private static final int KEYS = 16;

  @Override
  public void serve(int port) {
    throw new UnsupportedOperationException("each job has a cluster of its own");
  }

  @Override
  public Callable<?> connect(int port) {
    return () -> {
      Configuration settings =
          Configuration.fromMap(
              Map.of(
                  "minicluster.number-of-taskmanagers",
                  "2",
                  "taskmanager.numberOfTaskSlots",
                  "1",
                  "taskmanager.host",
                  HOST,
                  "taskmanager.bind-host",
                  HOST,
                  "taskmanager.data.bind-port",
                  port + "-" + (port + 1)));
      StreamExecutionEnvironment flink =
          StreamExecutionEnvironment.createLocalEnvironment(2, settings);
      flink.setRuntimeMode(RuntimeExecutionMode.BATCH);
      long sum = 0;
      try (CloseableIterator<Long> sums =
          flink
              .fromSequence(1, NUMBERS)
              .keyBy((KeySelector<Long, Long>) number -> number % KEYS, Types.LONG)
              .reduce((ReduceFunction<Long>) (left, right) -> left + right - right % KEYS)
              .executeAndCollect()) {
        while (sums.hasNext()) {
          long part = sums.next();
          sum += part - part % KEYS;
        }
      }
      return Program.expect(
          LongStream.rangeClosed(1, NUMBERS).map(number -> number - number % KEYS).sum(), sum);
    };
  }
}
