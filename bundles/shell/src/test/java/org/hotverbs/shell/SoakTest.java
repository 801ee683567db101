package org.hotverbs.shell;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.ffi.Raw;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The soak must notice a driver that misbehaves while reporting nothing but success. */
class SoakTest {
  /** What the driver does wrong, once, to one batch. */
  enum Fault {
    NONE,
    DROPS,
    REPEATS,
    REORDERS,
    CORRUPTS,
    FALLS_SILENT
  }

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();

  @ParameterizedTest
  @CsvSource({
    "DROPS,lost",
    "FALLS_SILENT,lost",
    "REPEATS,duplicated",
    "REORDERS,reordered",
    "CORRUPTS,corrupt"
  })
  void aFaultIsReportedUnderItsName(Fault fault, String key) {
    assertEquals(
        CommandFailed.FAILURE, assertThrows(CommandFailed.class, () -> soak(fault)).status);
    assertTrue(report().get(key).getAsLong() > 0, report().toString());
  }

  @Test
  void aSoundDriverPasses() {
    soak(Fault.NONE);
    assertTrue(report().get("completed").getAsLong() > 0);
    assertEquals(2, report().get("swaps").getAsInt());
  }

  private JsonObject report() {
    return JsonParser.parseString(out.toString(StandardCharsets.UTF_8)).getAsJsonObject();
  }

  private void soak(Fault fault) {
    try (DeviceManager manager =
        DeviceManager.open(
            Settings.of(Map.of()), List.of(new Faulty(fault, new AtomicBoolean())))) {
      String timeout = fault == Fault.NONE ? "30" : "2";
      TestCaller.run(
          manager,
          "soak",
          new String[] {"--json", "--qps", "1", "--swaps", "2", "--timeout", timeout},
          new PrintStream(out, true, StandardCharsets.UTF_8),
          new PrintStream(OutputStream.nullOutputStream()));
    }
  }

  private record Faulty(Fault fault, AtomicBoolean struck) implements Driver {
    @Override
    public String name() {
      return "faulty";
    }

    @Override
    public int bid(DeviceInfo device) {
      return new SoftDriver().bid(device);
    }

    @Override
    public Session newSession(DeviceInfo device) {
      Session real = new SoftDriver().newSession(device);
      return (Session)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {Session.class},
              (proxy, method, arguments) -> {
                if (method.getName().equals("postSend")) {
                  Requests requests = (Requests) arguments[1];
                  if (!struck.getAndSet(true)) {
                    tamper(requests);
                  }
                  if (fault == Fault.FALLS_SILENT) {
                    return requests.size();
                  }
                }
                return method.invoke(real, arguments);
              });
    }

    /**
     * The first batch starts with two sends and a write. Tokens stay put, so the manager sees
     * nothing.
     */
    private void tamper(Requests batch) {
      long firstAddress = batch.segmentAddress(0, 0);
      int firstLength = batch.length(0);
      switch (fault) {
        case DROPS -> {
          batch.setRequest(0, batch.token(0), Opcode.WRITE, batch.flags(0), 0, 0);
          batch.setRemote(0, batch.remoteAddress(2), batch.remoteKey(2));
        }
        case REPEATS -> carry(batch, 1, firstAddress, firstLength);
        case REORDERS -> {
          carry(batch, 0, batch.segmentAddress(1, 0), batch.length(1));
          carry(batch, 1, firstAddress, firstLength);
        }
        case CORRUPTS -> {
          long last = batch.segmentAddress(2, 0) + batch.length(2) - 1;
          Raw.putByte(last, Raw.getByte(last) ^ 1);
        }
        case NONE, FALLS_SILENT -> {}
      }
    }

    private static void carry(Requests batch, int request, long address, int length) {
      batch.setRequest(request, batch.token(request), Opcode.SEND, batch.flags(request), length, 1);
      batch.setSegment(request, 0, address, length, batch.segmentKey(request, 0));
    }
  }
}
