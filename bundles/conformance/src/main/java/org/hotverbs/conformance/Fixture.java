package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Feature;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** A manager for all tests of a class, and two connected ends for each. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("NullAway.Init") // JUnit's callbacks set the fields.
public abstract class Fixture {
  static final int MEBIBYTE = 1 << 20;
  static final int MEMORY_BYTES = MEBIBYTE + 4096;

  DeviceManager manager;
  RdmaDevice device;
  RdmaDevice peerDevice;
  End here;
  End there;
  RemoteRegion remote;

  Fixture() {}

  /** Starts a manager in which the driver under test has bound its devices. */
  protected abstract DeviceManager startManager() throws Exception;

  /** Names the device under test. */
  protected abstract String deviceName();

  /** Names the device at the other end, which is the same one unless this is overridden. */
  protected String peerDeviceName() {
    return deviceName();
  }

  /** Closes the manager after the last test, unless this is overridden. */
  protected void stopManager(DeviceManager started) {
    started.close();
  }

  @BeforeAll
  void start() throws Exception {
    manager = startManager();
    device = manager.device(deviceName());
    peerDevice = manager.device(peerDeviceName());
  }

  @AfterAll
  void stop() {
    if (manager != null) {
      stopManager(manager);
    }
  }

  @BeforeEach
  void connectEnds() {
    here = End.open(device, MEMORY_BYTES);
    there = End.open(peerDevice, MEMORY_BYTES);
    End.connect(here.queuePair(), there.queuePair(), End.patient().build());
    remote = here.reach(there.memory());
  }

  @AfterEach
  void closeEnds() {
    // A device that cannot be opened leaves no end, and its failure should stand alone.
    Stream.of(here, there).filter(Objects::nonNull).forEach(end -> end.context().close());
    assertEquals(List.of(), manager.resources());
  }

  /** Skips the test unless the device declares these features. */
  void needs(Feature... features) {
    assumeTrue(
        device.capabilities().features().containsAll(List.of(features)),
        () ->
            "the device lacks "
                + Stream.of(features).filter(it -> !device.capabilities().has(it)).toList());
  }

  /** Returns false, having seen the options refused, if the device's MTU and retries are fixed. */
  boolean reconnectUnlessFixed(ConnectOptions options) {
    if (!device.capabilities().has(Feature.FIXED_MTU_AND_RNR_RETRIES)) {
      reconnect(options);
      return true;
    }
    assertEquals(
        RdmaException.Kind.UNSUPPORTED,
        assertThrows(RdmaException.class, () -> reconnect(options)).kind());
    return false;
  }

  void reconnect(ConnectOptions options) {
    here.queuePair().reset();
    there.queuePair().reset();
    End.connect(here.queuePair(), there.queuePair(), options);
  }

  /** Shows that the connection works, with a send. */
  void exchange() {
    byte[] sent = here.fill(0, 100);
    there.receive(71, 0, 100);
    here.post(new SendBatch().send(72, here.memory(), 0, 100));
    here.expect(72, Opcode.SEND, 100);
    there.expect(71, Opcode.RECEIVE, 100);
    assertArrayEquals(sent, there.bytes(0, 100));
  }
}
