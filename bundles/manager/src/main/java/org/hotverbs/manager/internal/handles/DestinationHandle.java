package org.hotverbs.manager.internal.handles;

import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.urma.Destination;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/** A peer's message queue pair. */
final class DestinationHandle extends Child implements Destination {
  DestinationHandle(ContextHandle context, long handle) {
    super(context, handle);
  }

  @Override
  public Feature feature() {
    return Feature.RELIABLE_MESSAGE;
  }

  /** Only a connected queue pair asks: a message queue pair takes the handle itself. */
  @Override
  public void check(Opcode opcode, int flags, int length) {
    throw new IllegalArgumentException(
        "only a request on a message queue pair can name a destination");
  }

  @Override
  void release(@Nullable Session session) {
    if (session != null) {
      context.recentPosters.awaitPostsInFlight();
      context.binding.releasing(
          "closing a destination", () -> session.urma().unimportDestination(handle));
    }
  }

  @Override
  Resource describe() {
    return context.resource(Resource.Type.IMPORT, null, null, null);
  }
}
