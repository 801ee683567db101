package org.hotverbs.spark.jobs;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/**
 * Runs the jobs that its arguments and then its input name, one to a line, so that one cluster
 * serves many cases. Each prints a line that starts with {@code result}.
 */
@SuppressWarnings("SystemOut")
public final class Jobs {
  private static final int MAP_TASKS = 8;
  private static final int REDUCE_TASKS = 8;

  private final SparkSession session = SparkSession.builder().getOrCreate();
  private final JavaSparkContext spark = new JavaSparkContext(session.sparkContext());
  private final BufferedReader input =
      new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
  private final AtomicLong remoteBytes = new AtomicLong();
  private final AtomicLong failedTasks = new AtomicLong();
  private final AtomicLong fetchWaitMillis = new AtomicLong();

  private Jobs() {}

  public static void main(String[] lines) throws IOException {
    Jobs jobs = new Jobs();
    try {
      jobs.countTasks();
      for (String line : lines) {
        jobs.run(line);
      }
      for (String line; (line = jobs.input.readLine()) != null; ) {
        jobs.run(line);
      }
    } finally {
      jobs.spark.stop(); // This also delivers the last events to the listener.
    }
    System.out.printf(
        "remoteBytesRead=%s failedTasks=%s fetchWaitMillis=%s%n",
        jobs.remoteBytes, jobs.failedTasks, jobs.fetchWaitMillis);
  }

  private void run(String line) throws IOException {
    String[] words = line.split(" ", -1);
    int number = Integer.parseInt(words[1]);
    long start = System.nanoTime();
    Object result =
        switch (words[0]) {
          case "executors" -> awaitExecutors(number);
          case "group" -> checksum(grouped(number));
          case "sort" -> sort(number);
          case "join" -> skewedJoin(number);
          case "repeat" -> repeat(number);
          case "regroup" -> regroupAfterExecutorsLeft(number);
          case "fetch" -> FetchRace.run(spark, number);
          default -> throw new IllegalArgumentException("there is no job " + words[0]);
        };
    System.out.println("result " + result + " in " + (System.nanoTime() - start) / 1e9 + " s");
  }

  private int awaitExecutors(int count) {
    // The driver is one of those listed.
    while (spark.sc().statusTracker().getExecutorInfos().length != count + 1) {
      LockSupport.parkNanos(50_000_000);
    }
    return count;
  }

  private JavaRDD<Long> numbers(int count) {
    return spark
        .parallelize(IntStream.range(0, MAP_TASKS).boxed().toList(), MAP_TASKS)
        .flatMap(first -> LongStream.iterate(first, i -> i < count, i -> i + MAP_TASKS).iterator());
  }

  private JavaPairRDD<Long, Iterable<byte[]>> grouped(int records) {
    // Dividing first gives every map task records for every reduce task.
    return numbers(records)
        .mapToPair(i -> new Tuple2<>(i / MAP_TASKS % Records.KEYS, Records.value(i)))
        .groupByKey(REDUCE_TASKS);
  }

  private static long checksum(JavaPairRDD<Long, Iterable<byte[]>> groups) {
    return groups
        .map(
            group -> {
              long sum = 0;
              for (byte[] value : group._2()) {
                sum += Records.weight(group._1(), value);
              }
              return sum;
            })
        .reduce(Long::sum);
  }

  private int sort(int records) {
    return List.copyOf(
            numbers(records)
                .mapToPair(i -> new Tuple2<>(Records.sortKey(i), i))
                .sortByKey(true, REDUCE_TASKS)
                .values()
                .collect())
        .hashCode();
  }

  /** Eight in ten rows have the key 0. */
  private long skewedJoin(int rows) {
    session.conf().set("spark.sql.autoBroadcastJoinThreshold", "-1");
    session.conf().set("spark.sql.shuffle.partitions", "16");
    session.conf().set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "64k");
    session.conf().set("spark.sql.adaptive.coalescePartitions.minPartitionSize", "1k");
    session.conf().set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "64k");
    Dataset<Row> query =
        session.sql(
            "select sum(l.id * (r.id + 1)) from (select id, if(id % 10 < 8, 0, id % 1000) as key"
                + (" from range(0, " + rows + ", 1, 8)) l")
                + " join range(0, 1000, 1, 4) r on l.key = r.id");
    long sum = query.collectAsList().get(0).getLong(0);
    String plan = query.queryExecution().executedPlan().toString();
    if (!plan.contains("skew=true")) {
      throw new IllegalStateException("AQE has not split the join:\n" + plan);
    }
    return sum;
  }

  /** Reads one shuffle again and again, until a line comes, and once more after that. */
  private long repeat(int records) throws IOException {
    JavaPairRDD<Long, Iterable<byte[]>> groups = grouped(records);
    long first = checksum(groups);
    System.out.println("result " + first + " so far");
    for (boolean last = false; !last; ) {
      last = input.ready();
      long again = checksum(groups);
      if (again != first) {
        throw new IllegalStateException("the answer changed from " + first + " to " + again);
      }
    }
    var unused = input.readLine();
    return first;
  }

  /** Reads a shuffle whose executors dynamic allocation has released. */
  private long regroupAfterExecutorsLeft(int records) {
    JavaPairRDD<Long, Iterable<byte[]>> groups = grouped(records);
    checksum(groups);
    awaitExecutors(0);
    return checksum(groups);
  }

  private void countTasks() {
    spark
        .sc()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskEnd(SparkListenerTaskEnd task) {
                if (!task.taskInfo().successful()) {
                  failedTasks.incrementAndGet();
                }
                if (task.taskMetrics() != null) {
                  var read = task.taskMetrics().shuffleReadMetrics();
                  remoteBytes.addAndGet(read.remoteBytesRead());
                  fetchWaitMillis.addAndGet(read.fetchWaitTime());
                }
              }
            });
  }
}
