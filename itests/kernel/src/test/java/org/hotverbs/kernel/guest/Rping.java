package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.hotverbs.conformance.End;
import org.hotverbs.kernel.Program;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsRegion;

/** rdma-core's rping on rxe1, and both halves of its exchange for an {@link End}. */
final class Rping {
  static final int BYTES = 5000;
  static final int MEMORY = 3 * BYTES;
  private static final int NOTE = 16;
  private static final int OUT = 2 * BYTES;
  private static final int IN = OUT + NOTE;

  private Rping() {}

  static Program server(int port) {
    Program server =
        Program.start(("rping -s -v -V -a 10.77.0.2 -S " + BYTES + " -p " + port).split(" "));
    await()
        .atMost(End.PATIENCE)
        .until(
            () ->
                Program.run("rdma resource show cm_id")
                    .matches("(?s).*LISTEN[^\n]*:" + port + ".*"));
    return server;
  }

  /** Starts a client, which fails unless it gets back what it offered. */
  static Program client(int port, int pings) {
    return Program.start(
        ("rping -c -v -V -I 10.77.0.2 -a 10.77.0.1 -S " + BYTES + " -C " + pings + " -p " + port)
            .split(" "));
  }

  static void expectNote(End end) {
    end.receive(1, IN, NOTE);
  }

  /** Has the server read a text and write it back, and checks what comes. */
  static void ping(End end, String label) {
    byte[] text =
        Arrays.copyOf(
            (label + "x".repeat(BYTES - 1 - label.length())).getBytes(StandardCharsets.US_ASCII),
            BYTES);
    end.memory().buffer().put(0, text).put(BYTES, new byte[BYTES]);
    VerbsRegion region = VerbsRegion.from(end.memory().descriptor());
    for (int offset : new int[] {0, BYTES}) {
      end.memory()
          .buffer()
          .put(
              OUT,
              ByteBuffer.allocate(NOTE)
                  .putLong(region.address() + offset)
                  .putInt(region.rkey())
                  .putInt(BYTES)
                  .array());
      expectNote(end);
      end.post(new SendBatch().send(2, end.memory(), OUT, NOTE));
      assertTrue(end.take(2).stream().allMatch(done -> done.status() == Status.SUCCESS));
    }
    assertArrayEquals(text, end.bytes(BYTES, BYTES));
  }

  /** Serves one ping, for whose first note a receive is posted. */
  static void pong(End end) {
    for (Opcode opcode : List.of(Opcode.READ, Opcode.WRITE)) {
      end.expect(1, Opcode.RECEIVE, NOTE);
      ByteBuffer note = ByteBuffer.wrap(end.bytes(IN, NOTE));
      expectNote(end);
      try (RemoteRegion remote =
          end.context()
              .importRegion(
                  new VerbsRegion(note.getLong(0), note.getInt(12), note.getInt(8))
                      .toDescriptor())) {
        end.post(
            opcode == Opcode.READ
                ? new SendBatch().read(3, end.memory(), 0, BYTES, remote, 0)
                : new SendBatch().write(3, end.memory(), 0, BYTES, remote, 0));
        end.expect(3, opcode, BYTES);
      }
      end.post(new SendBatch().send(2, end.memory(), OUT, NOTE).unsignalled());
    }
  }
}
