package org.hotverbs.rdma;

import java.nio.ByteBuffer;
import org.hotverbs.rdma.device.GidAddress;
import org.jspecify.annotations.Nullable;

/**
 * The parts of the {@link QueueAddress} of a libfabric device.
 *
 * @param protocol libfabric's number for the provider's protocol
 * @param nonce what a message for this connection must prove that it knows
 * @param ipAddress the one in the name, if that is a socket address
 * @param name the provider's own name of the endpoint
 */
public record FabricEndpoint(
    int protocol, int queuePair, long nonce, @Nullable GidAddress ipAddress, ByteBuffer name) {
  private static final byte FORMAT = 7;
  private static final int FIXED_BYTES = 34;

  public FabricEndpoint {
    name = name.asReadOnlyBuffer();
  }

  /**
   * Takes an address apart.
   *
   * @throws IllegalArgumentException if it is damaged, or not that of a libfabric device
   */
  public static FabricEndpoint from(QueueAddress address) {
    byte[] bytes = address.toBytes();
    int nameBytes = bytes.length < FIXED_BYTES ? 0 : Byte.toUnsignedInt(bytes[FIXED_BYTES - 1]);
    ByteBuffer in = address.body("libfabric queue address", FORMAT, FIXED_BYTES + nameBytes);
    int protocol = in.getInt();
    int queuePair = in.getInt();
    long nonce = in.getLong();
    GidAddress ip = new GidAddress(in.getLong(), in.getLong());
    return new FabricEndpoint(
        protocol,
        queuePair,
        nonce,
        ip.prefix() == 0 && ip.interfaceId() == 0 ? null : ip,
        in.slice(FIXED_BYTES, nameBytes));
  }

  @Override
  public ByteBuffer name() {
    return name.duplicate();
  }

  public QueueAddress toAddress() {
    return QueueAddress.fromBytes(
        ByteBuffer.allocate(FIXED_BYTES + name.remaining())
            .put(FORMAT)
            .putInt(protocol)
            .putInt(queuePair)
            .putLong(nonce)
            .putLong(ipAddress == null ? 0 : ipAddress.prefix())
            .putLong(ipAddress == null ? 0 : ipAddress.interfaceId())
            .put((byte) name.remaining())
            .put(name())
            .array());
  }
}
