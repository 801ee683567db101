package org.hotverbs.stress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Pins each version of each snapshot format: a sample, and the off-heap layout that the version
 * names, in {@code layouts/FORMAT-VERSION.txt}. A change is a new version, unless it only takes
 * space that older drivers leave at zero.
 */
class SnapshotVersionsTest {
  private static final String SOFT = "org.hotverbs.driver.soft.";
  private static final String IBVERBS = "org.hotverbs.ibverbs.";

  @ParameterizedTest
  @CsvSource({
    "soft, 1, 48565331000000010000001004736f6674000000000000000700007f12345678405129a662",
    "ibverbs, 1, 4856533100000001000000100769627665726273000000000000000700007f1234567840ec5cebe9",
    "ibverbs, 2, 4856533100000002000000100769627665726273000000000000000700007f123456784049548085",
    "hccp, 1, 4856533100000001000000100468636370000000000000000700007f1234567840f4a6c070",
    "rdma-lite, 1, 4856533100000001000000100972646d612d6c697465000000000000000700007f1234567840d0e9f90e",
    "libfabric, 1, 485653310000000100000010096c6962666162726963000000000000000700007f1234567840ff428cf9",
    "urma, 1, 4856533100000001000000100475726d61000000000000000700007f1234567840ef4b961d"
  })
  void aSampleHasTheDocumentedFieldsAndIsWrittenBackTheSame(
      String format, int version, String hex) {
    Snapshot sample = Snapshot.fromBytes(HexFormat.of().parseHex(hex));
    ByteBuffer payload = sample.payload(format, version);
    assertEquals(
        List.of(format, version, 7L, 0x7f1234567840L, 0),
        List.of(
            sample.format(),
            sample.version(),
            payload.getLong(),
            payload.getLong(),
            payload.remaining()));
    assertEquals(hex, HexFormat.of().formatHex(sample.toBytes()));
  }

  @Test
  void softWritesTheDocumentedFields() throws Exception {
    Session session =
        new org.hotverbs.driver.soft.SoftDriver()
            .newSession(DeviceInfo.builder("soft0", DeviceInfo.Subsystem.SOFTWARE).build());
    session.open();
    try (Holdings holdings = (Holdings) session.resources()) {
      ByteBuffer payload = session.snapshot().payload("soft", 1);
      assertEquals(16, payload.remaining());
      assertEquals(holdings.id(), payload.getLong());
      assertEquals(0x736f6674726f6f74L, Raw.getLong(payload.getLong()));
    } finally {
      session.detach();
    }
  }

  @Test
  void softHasTheLayoutOfItsVersion() throws Exception {
    assertPinned(
        SOFT + "state.DeviceState",
        Stream.concat(
            Stream.of(
                    "state.Root",
                    "state.Qp",
                    "state.Ring",
                    "state.Work",
                    "state.Reply",
                    "roce.Regions",
                    "roce.CompletionRings",
                    "engine.Inbox",
                    "shm.Attachment",
                    "shm.SharedRing",
                    "udp.Messages",
                    "roce.QpList",
                    "packet.Syndrome",
                    "packet.Packet#SEND|WRITE|READ|ATOMIC|READ_RESPONSE|ATOMIC_RESPONSE",
                    "state.Counter",
                    "roce.Refusal")
                .map(name -> SOFT + name),
            Stream.of("Opcode", "Status", "SendBatch#SIGNALLED|FENCED|INLINE|IMMEDIATE")
                .map(name -> "org.hotverbs.rdma." + name)));
  }

  @Test
  void libfabricHasTheLayoutOfItsVersion() throws Exception {
    String driver = "org.hotverbs.driver.libfabric.";
    assertPinned(
        driver + "LibfabricSession",
        Stream.concat(
            Stream.of(
                    "Chain",
                    "Completion",
                    "Counter",
                    "Pair",
                    "Peer",
                    "Region",
                    "Ring",
                    "Root",
                    "Slot",
                    "Table",
                    "Work")
                .map(name -> driver + "state." + name),
            Stream.of(
                driver + "rc.Header",
                "org.hotverbs.rdma.Opcode",
                "org.hotverbs.rdma.Status",
                "org.hotverbs.rdma.Access")));
  }

  @Test
  void ibverbsHasTheLayoutOfItsVersion() throws Exception {
    assertPinned(
        IBVERBS + "VerbsSession",
        Stream.of(Class.forName(IBVERBS + "Records").getDeclaredClasses()).map(Class::getName));
  }

  @ParameterizedTest
  @CsvSource({
    "org.hotverbs.driver.hns.Records",
    "org.hotverbs.driver.hns.HccpRecords",
    "org.hotverbs.driver.urma.Records"
  })
  void aVendorsDriverHasTheLayoutOfItsVersion(String records) throws Exception {
    assertPinned(
        records, Stream.of(Class.forName(records).getDeclaredClasses()).map(Class::getName));
  }

  private static void assertPinned(String writer, Stream<String> layouts) throws Exception {
    Class<?> type = Class.forName(writer);
    String name =
        read(type.getDeclaredField("SNAPSHOT_FORMAT"))
            + "-"
            + read(type.getDeclaredField("SNAPSHOT_VERSION"))
            + ".txt";
    List<String> actual = new ArrayList<>();
    for (String layout : layouts.sorted().toList()) {
      actual.addAll(constantsOf(layout));
    }
    Path found = Files.write(Path.of("target", name), actual);
    Path pinned = Path.of("src/test/resources/layouts", name);
    assertTrue(
        Files.exists(pinned),
        "a new version needs a sample, and " + found + " copied to " + pinned);
    List<String> expected = Files.readAllLines(pinned);
    assertEquals(
        expected.stream().filter(line -> !actual.contains(line)).toList(),
        actual.stream().filter(line -> !expected.contains(line)).toList(),
        "the layout has changed: raise SNAPSHOT_VERSION in " + writer);
  }

  /**
   * Lists the numbers and ordinals of {@code CLASS}, or those of {@code CLASS#PATTERN} that match.
   */
  private static List<String> constantsOf(String layout) throws ReflectiveOperationException {
    String[] parts = layout.split("#", 2);
    Class<?> type = Class.forName(parts[0]);
    List<String> constants = new ArrayList<>();
    for (Field field : type.getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers())
          && (field.getType().isPrimitive() || field.isEnumConstant())
          && (parts.length == 1 || field.getName().matches(parts[1]))) {
        Object value = read(field);
        constants.add(
            type.getSimpleName()
                + "."
                + field.getName()
                + "="
                + (value instanceof Enum<?> constant ? constant.ordinal() : value));
      }
    }
    Collections.sort(constants);
    return constants;
  }

  private static Object read(Field field) throws IllegalAccessException {
    field.setAccessible(true);
    return field.get(null);
  }
}
