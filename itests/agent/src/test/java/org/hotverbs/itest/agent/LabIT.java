package org.hotverbs.itest.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Kafka on the kernel's Soft-RoCE. The lab's kernel must have been fetched with {@code --prepare}.
 */
@Tag("long")
@SuppressWarnings("SystemOut")
class LabIT {
  private static final int PORT = 7001;
  private static final int RECORDS = 200;

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void kafkaLosesAndRepeatsNothingWhenItsDeviceIsDeleted() throws Exception {
    List<String> command =
        new ArrayList<>(List.of(Jvm.CHECKOUT + "/itests/lab/rxe-vm", "--timeout", "1700"));
    command.addAll(
        Jvm.java(
            Path.of("/tmp"),
            LabIT.class,
            "rxe0",
            List.of(
                Jvm.AGENT,
                "-Dhotverbs.agent.ports=" + PORT,
                "-Dhotverbs.agent.targets=10.77.0.1",
                "-Dhotverbs.shm=false",
                "-Dkafka.host=10.77.0.1")));
    try (Jvm guest = new Jvm(command)) {
      assertTrue(guest.answer() >= 4, "the producer's and the consumer's ends are on the device");
      assertEquals(0, guest.answer(), "the device is deleted");
      assertEquals(0, guest.answer(), "they have carried on without it");
    }
  }

  /** Runs in the guest, with the broker and its clients in one JVM. */
  public static void main(String[] arguments) {
    try {
      Program kafka = new KafkaProgram();
      kafka.serve(PORT);
      Callable<?> record = kafka.connect(PORT);
      while (Collections.frequency(Wires.of(PORT), arguments[0]) < 4) {
        record.call();
      }
      tell(record, arguments[0]);
      Process delete =
          new ProcessBuilder("rdma", "link", "delete", arguments[0]).inheritIO().start();
      while (delete.isAlive()) {
        record.call();
      }
      System.out.println(delete.exitValue() + " done");
      tell(record, arguments[0]);
    } catch (Exception e) {
      e.printStackTrace(System.out);
    }
    Runtime.getRuntime().halt(0);
  }

  private static void tell(Callable<?> record, String device) throws Exception {
    for (int i = 0; i < RECORDS; i++) {
      record.call();
    }
    System.out.println(Collections.frequency(Wires.of(PORT), device) + " done");
  }
}
