package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import org.hotverbs.channel.Window;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The windows that one end has open. Each link registers and announces them anew. */
final class Offers {
  /** The application's 1,024, and the staging of large messages. */
  static final int MAX_OPEN = 1025;

  private final Connection connection;
  private final Set<Offer> open = new LinkedHashSet<>();
  private final ArrayDeque<Offer> news = new ArrayDeque<>(1);
  private @Nullable Rail rail;
  private int lastKey;

  Offers(Connection connection) {
    this.connection = connection;
  }

  int count() {
    return open.size();
  }

  Offer open(ByteBuffer buffer) {
    Offer offer = new Offer(++lastKey, buffer.slice());
    if (rail != null) {
      try {
        offer.descriptorOn(rail);
      } catch (RdmaException e) {
        // The loss of the device is the channel's business, not the caller's.
        if (e.kind() != RdmaException.Kind.DEVICE_LOST) {
          throw e;
        }
      }
    }
    open.add(offer);
    news.add(offer);
    connection.changed();
    return offer;
  }

  boolean hasNews() {
    return !news.isEmpty();
  }

  /** Writes the next offer or withdrawal into a packet, and returns the length of its body. */
  int announce(Rail on, ByteBuffer packet, int at) {
    Offer offer = news.remove();
    byte[] descriptor = open.contains(offer) ? offer.descriptorOn(on) : new byte[0];
    offer.announced = true;
    packet.put(at + Packet.KIND, descriptor.length > 0 ? Packet.OFFER : Packet.WITHDRAWAL);
    packet.putLong(at + Packet.SUBJECT, offer.key).put(at + Packet.BODY, descriptor);
    return descriptor.length;
  }

  void moveTo(@Nullable Rail next) {
    rail = next;
    open.forEach(Offer::deregister);
    news.clear();
    news.addAll(open);
  }

  final class Offer implements Window {
    private final int key;
    private final ByteBuffer bytes;
    private @Nullable MemoryRegion region;
    private boolean announced;

    private Offer(int key, ByteBuffer bytes) {
      this.key = key;
      this.bytes = bytes;
    }

    @Override
    public int key() {
      return key;
    }

    @Override
    public void close() {
      connection.hub.locked(
          () -> {
            if (open.remove(this)) {
              if (announced) {
                news.add(this);
                connection.changed();
              } else {
                news.remove(this);
              }
              deregister();
            }
          });
    }

    private byte[] descriptorOn(Rail on) {
      if (region == null) {
        region = on.context.register(bytes, Access.REMOTE_READ);
      }
      return region.descriptor().toBytes();
    }

    private void deregister() {
      announced = false;
      if (region != null) {
        region.close();
        region = null;
      }
    }
  }
}
