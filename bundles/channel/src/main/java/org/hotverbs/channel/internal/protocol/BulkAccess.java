package org.hotverbs.channel.internal.protocol;

import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;

/**
 * Windows and large messages on a link with a {@link BulkQueue}. An end posts a receive where it
 * wants some bytes, and asks for them. The other sends them from where they lie.
 */
final class BulkAccess implements RemoteAccess {
  final BulkQueue queue;

  private final ChannelProtocol protocol;
  private final Link link;
  private final Responder responder;

  BulkAccess(ChannelProtocol protocol, Link link, BulkQueue queue) {
    this.protocol = protocol;
    this.link = link;
    this.queue = queue;
    responder = protocol.responder;
  }

  @Override
  public boolean read(Region into, int intoOffset, int length, int key, int offset) {
    return ask(into, intoOffset, length, Packet.READ, key, offset);
  }

  @Override
  public boolean pull(Region into, int intoOffset, int length, long position) {
    return ask(into, intoOffset, length, Packet.PULL, position, 0);
  }

  @Override
  public void serve() {
    while (responder.hasRequest() && answer()) {
      responder.answerStarted();
    }
  }

  private boolean ask(
      Region into, int intoOffset, int length, byte kind, long subject, int offset) {
    int at = queue.canReceive(into) ? link.claimPacket(true) : Link.NO_PACKET;
    if (at == Link.NO_PACKET || !queue.receive(into, intoOffset, length)) {
      return false;
    }
    protocol.sendRequest(link, at, kind, subject, offset, length);
    return true;
  }

  private boolean answer() {
    Region from = responder.source();
    try {
      return queue.send(from, responder.offset(), from == null ? 0 : responder.length());
    } catch (RdmaException e) {
      responder.refused(e);
      return queue.send(null, 0, 0);
    }
  }
}
