package org.hotverbs.itest.agent;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.utils.Time;

/**
 * One record from a producer through the brokers to a consumer, which expects each number once and
 * in order. The broker on {@link #FIRST_PORT} is the controller too, and each further port is
 * another broker.
 */
final class KafkaProgram implements Program {
  private static final int FIRST_PORT = Integer.getInteger("kafka.port", 7001);
  private static final String ADDRESS = System.getProperty("kafka.host", HOST);
  private static final int BROKERS = Integer.getInteger("kafka.brokers", 1);
  private static final String CONTROLLER = HOST + ":" + (FIRST_PORT + 100);

  /** Under emulation all is slow. */
  private static final int PATIENCE_MILLIS = 600_000;

  @Override
  public void serve(int port) throws IOException {
    Path folder = Files.createTempDirectory("kafka");
    boolean first = port == FIRST_PORT;
    Path file =
        Files.write(
            folder.resolve("server.properties"),
            List.of(
                "process.roles=broker" + (first ? ",controller" : ""),
                "node.id=" + (port - FIRST_PORT),
                "controller.quorum.voters=0@" + CONTROLLER,
                "controller.listener.names=CONTROLLER",
                "listeners=PLAINTEXT://"
                    + ADDRESS
                    + ":"
                    + port
                    + (first ? ",CONTROLLER://" + CONTROLLER : ""),
                "log.dirs=" + folder.resolve("data"),
                "log.cleaner.dedupe.buffer.size=2097152",
                "broker.session.timeout.ms=" + PATIENCE_MILLIS,
                "initial.broker.registration.timeout.ms=" + PATIENCE_MILLIS,
                "min.insync.replicas=" + BROKERS));
    Program.expect(
        0,
        StorageTool.execute(
            new String[] {"format", "-t", "AAAAAAAAQAGAAAAAAAAAAQ", "-c", file.toString()},
            System.err));
    Properties settings = new Properties();
    try (InputStream in = Files.newInputStream(file)) {
      settings.load(in);
    }
    new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM).startup();
  }

  @Override
  public Callable<?> connect(int port) throws Exception {
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "bootstrap.servers",
                ADDRESS + ":" + port,
                "request.timeout.ms",
                PATIENCE_MILLIS,
                "default.api.timeout.ms",
                PATIENCE_MILLIS));
    String topic = "numbers-" + UUID.randomUUID();
    try (Admin admin = Admin.create(settings)) {
      admin
          .createTopics(
              List.of(new NewTopic(topic, Map.of(0, IntStream.range(0, BROKERS).boxed().toList()))))
          .all()
          .get();
    }
    var consumer = new KafkaConsumer<>(settings, new LongDeserializer(), new LongDeserializer());
    TopicPartition partition = new TopicPartition(topic, 0);
    consumer.assign(List.of(partition));
    consumer.seek(partition, 0);
    // With no retries, Kafka cannot cover a fault of the connection up.
    settings.putAll(
        Map.of(
            "linger.ms",
            0,
            "retries",
            0,
            "enable.idempotence",
            false,
            "max.block.ms",
            PATIENCE_MILLIS));
    var producer = new KafkaProducer<>(settings, new LongSerializer(), new LongSerializer());
    consumer.endOffsets(List.of(partition)); // Waits for the partition's leader.
    AtomicLong next = new AtomicLong();
    return () -> {
      var sent = producer.send(new ProducerRecord<>(topic, next.incrementAndGet()));
      ConsumerRecords<Long, Long> records;
      do {
        records = consumer.poll(Duration.ofSeconds(1));
      } while (records.isEmpty() && (!sent.isDone() || sent.get() != null));
      sent.get();
      return Program.expect(1, records.count())
          && Program.expect(next.get(), records.iterator().next().value());
    };
  }
}
