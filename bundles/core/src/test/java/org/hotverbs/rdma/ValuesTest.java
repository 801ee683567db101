package org.hotverbs.rdma;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Proxy;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ValuesTest {
  private static final CompletionQueue QUEUE =
      (CompletionQueue)
          Proxy.newProxyInstance(
              ValuesTest.class.getClassLoader(),
              new Class<?>[] {CompletionQueue.class},
              (proxy, method, arguments) -> null);
  private static final GidAddress GID = new GidAddress(0xfe80L << 48, 1);

  @ParameterizedTest
  @CsvSource({
    "0:0:0:0:0:0:0:0, ::, false",
    "0:0:0:0:0:0:0:1, ::1, false",
    "FE80:0:0:0:0:0:0:0, fe80::, true",
    "febf::1, febf::1, true",
    "fec0::1, fec0::1, false",
    "2001:0db8:0:1:1:1:1:1, 2001:db8:0:1:1:1:1:1, false",
    "2001:db8:0:0:1:0:0:1, 2001:db8::1:0:0:1, false",
    "2001:0:0:1:0:0:0:1, 2001:0:0:1::1, false",
    "200.0.0.255, ::ffff:200.0.0.255, false",
    "169.254.1.2, ::ffff:169.254.1.2, true"
  })
  void aGidIsWrittenInItsShortForm(String literal, String text, boolean linkLocal)
      throws UnknownHostException {
    InetAddress address = InetAddress.getByName(literal);
    GidAddress gid = GidAddress.of(address);
    assertEquals(
        List.of(text, linkLocal, address instanceof Inet4Address, address, gid),
        List.of(
            gid.toString(),
            gid.isLinkLocal(),
            gid.isIpv4(),
            gid.toInetAddress(),
            GidAddress.fromBytes(gid.toBytes())));
  }

  @Test
  void routableRoceV2OverIpv4IsPreferred() {
    GidAddress ipv4 = new GidAddress(0, 0xffff0a000001L);
    List<Gid> bestFirst =
        List.of(
            new Gid(3, ipv4, Gid.ROCE_V2, null),
            new Gid(4, ipv4, Gid.ROCE_V2, null),
            new Gid(2, new GidAddress(1, 1), Gid.ROCE_V2, null),
            new Gid(1, GID, Gid.ROCE_V2, null),
            new Gid(0, ipv4, Gid.ROCE_V1, null));
    assertEquals(
        bestFirst,
        bestFirst.stream()
            .sorted(Comparator.comparingInt(Gid::index))
            .sorted(Gid.PREFERENCE)
            .toList());
  }

  static Stream<Arguments> bounds() {
    return Stream.of(
        bound("mtu", 256, 4096, ConnectOptions.builder()::mtu),
        bound("readDepth", 1, 255, ConnectOptions.builder()::readDepth),
        bound("trafficClass", 0, 255, ConnectOptions.builder()::trafficClass),
        bound("hopLimit", 1, 255, ConnectOptions.builder()::hopLimit),
        bound("ackTimeout", 1, 31, ConnectOptions.builder()::ackTimeout),
        bound("retries", 0, 7, ConnectOptions.builder()::retries),
        bound("rnrTimer", 0, 31, ConnectOptions.builder()::rnrTimer),
        bound("rnrRetries", 0, 7, ConnectOptions.builder()::rnrRetries),
        bound("port", 0, 255, ContextOptions.builder()::port),
        bound("gidIndex", 0, 65535, ContextOptions.builder()::gidIndex),
        bound("sendDepth", 1, 1 << 20, QueuePairOptions.builder(QUEUE)::sendDepth),
        bound("receiveDepth", 1, 1 << 20, QueuePairOptions.builder(QUEUE)::receiveDepth),
        bound("maxSegments", 1, 255, QueuePairOptions.builder(QUEUE)::maxSegments),
        bound("inlineBytes", 0, 65535, QueuePairOptions.builder(QUEUE)::inlineBytes),
        bound("capacity", 1, 1 << 20, Completions::new),
        bound("lid", 0, 0xffff, lid -> new VerbsEndpoint(lid, 0, 0, GID, 256, 0)),
        bound("queuePair", 0, 0xffffff, number -> new VerbsEndpoint(0, number, 0, GID, 256, 0)),
        bound("psn", 0, 0xffffff, psn -> new VerbsEndpoint(0, 0, psn, GID, 256, 0)));
  }

  private static Arguments bound(String name, int min, int max, IntFunction<Object> setter) {
    return Arguments.of(name, min, max, setter);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("bounds")
  void aValuePastItsBoundsIsRefusedByName(
      String name, int min, int max, IntFunction<Object> setter) {
    assertNotNull(setter.apply(min));
    assertNotNull(setter.apply(max));
    for (int value : new int[] {min - 1, max + 1}) {
      String message =
          assertThrows(IllegalArgumentException.class, () -> setter.apply(value)).getMessage();
      assertTrue(message.endsWith(name + "=" + value), message);
    }
  }

  @Test
  void anMtuIsAPowerOfTwo() {
    assertThrows(IllegalArgumentException.class, () -> ConnectOptions.builder().mtu(1500));
  }

  /** Hosts with different releases exchange these. */
  @Test
  void addressesAndDescriptorsKeepTheirBytes() {
    VerbsEndpoint endpoint = new VerbsEndpoint(0xfedc, 0x123456, 0xabcdef, GID, 4096, 255);
    byte[] address =
        HexFormat.of().parseHex("01fedc0012345600abcdeffe8000000000000000000000000000011000ff");
    assertArrayEquals(address, endpoint.toAddress().toBytes());
    assertEquals(endpoint, VerbsEndpoint.from(QueueAddress.fromBytes(address)));
    VerbsRegion region = new VerbsRegion(-2, 16, 0x80000001);
    byte[] descriptor = HexFormat.of().parseHex("010000000000000010fffffffffffffffe80000001");
    assertArrayEquals(descriptor, region.toDescriptor().toBytes());
    assertEquals(region, VerbsRegion.from(RegionDescriptor.fromBytes(descriptor)));
  }

  @Test
  void everyOpcodeIsFoundByItsOrdinal() {
    Stream.of(Opcode.values()).forEach(opcode -> assertEquals(opcode, Opcode.of(opcode.ordinal())));
    assertThrows(IndexOutOfBoundsException.class, () -> Opcode.of(Opcode.values().length));
  }

  @Test
  void opaqueBytesAreCopiedBoundedAndEqualOnlyTheirKind() {
    byte[] bytes = new byte[9];
    QueueAddress address = QueueAddress.fromBytes(bytes);
    bytes[0] = 1;
    address.toBytes()[1] = 1;
    assertEquals(QueueAddress.fromBytes(new byte[9]), address);
    assertNotEquals(RegionDescriptor.fromBytes(new byte[9]), address);
    assertThrows(
        IllegalArgumentException.class,
        () -> QueueAddress.fromBytes(new byte[OpaqueBytes.MAX_BYTES + 1]));
    assertThrows(IllegalArgumentException.class, () -> RegionDescriptor.fromBytes(new byte[8]));
    assertThrows(IllegalArgumentException.class, () -> new VerbsRegion(0, -1, 0).toDescriptor());
  }
}
