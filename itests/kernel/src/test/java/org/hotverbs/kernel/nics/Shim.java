package org.hotverbs.kernel.nics;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.standin.CSources;

/** The C library that makes Soft-RoCE behave as hardware. Its controls act on {@code rxe0}. */
public final class Shim {
  /** The limit that systemd and Linux give an ordinary user. */
  public static final int MEMLOCK_BYTES = 8 << 20;

  private static final int CAP_IPC_LOCK = 14;
  private static final String[] FILES = {
    "preload.c", "profiles.c", "device.c", "queues.c", "data.c", "events.c"
  };

  /** Values of {@code enum ibv_event_type}. */
  enum Event {
    CQ_ERR(0),
    QP_FATAL(1),
    QP_REQ_ERR(2),
    QP_ACCESS_ERR(3),
    SRQ_ERR(14);

    private final int code;

    Event(int code) {
      this.code = code;
    }
  }

  private Shim() {}

  /** Builds the library on the host, and returns what to preload. */
  public static Path compile() {
    return new CSources(Shim.class, filesAnd("nic.h"))
        .library("libnics.so", filesAnd("-fvisibility=hidden"));
  }

  private static String[] filesAnd(String more) {
    return Stream.concat(Arrays.stream(FILES), Stream.of(more)).toArray(String[]::new);
  }

  /** Chooses the profile, having checked that the kernel holds this process to the limit. */
  static void use(String profile) {
    assertEquals(0, Long.parseLong(proc("status", "CapEff:\\s+(\\w+)"), 16) & 1L << CAP_IPC_LOCK);
    assertEquals(MEMLOCK_BYTES, Integer.parseInt(proc("limits", "locked memory\\s+(\\d+)")));
    try (Scratch name = Scratch.of(profile)) {
      assertEquals(1, (byte) call("nic_use", name.address(), 0, 0), profile);
    }
  }

  static long pinnedBytes() {
    return 1024 * Long.parseLong(proc("status", "VmPin:\\s+(\\d+)"));
  }

  static void remove() {
    call("nic_remove", 0, 0, 0);
  }

  static void raise(Event event, QueuePair on) {
    call("nic_raise", 0, wireNumber(on), event.code);
  }

  /** As {@link #raise}, at the moment when the program next stops a queue pair. */
  static void raiseAtNextStop(Event event, QueuePair on) {
    call("nic_raise_at_next_stop", 0, wireNumber(on), event.code);
  }

  static int serviceLevel(QueuePair of) {
    return (int) call("nic_service_level", 0, wireNumber(of), 0);
  }

  static int partitionKey(QueuePair of) {
    return (int) call("nic_pkey", 0, wireNumber(of), 0);
  }

  private static int wireNumber(QueuePair of) {
    return VerbsEndpoint.from(of.address()).queuePair();
  }

  private static long call(String function, long a, long b, long c) {
    return SharedLibrary.libc().function(function).call(a, b, c);
  }

  private static String proc(String file, String regex) {
    try {
      Matcher value = Pattern.compile(regex).matcher(Files.readString(Path.of("/proc/self", file)));
      assertTrue(value.find(), regex);
      return value.group(1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
