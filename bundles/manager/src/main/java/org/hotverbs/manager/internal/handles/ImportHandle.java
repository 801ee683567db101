package org.hotverbs.manager.internal.handles;

import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/** A peer's region. */
final class ImportHandle extends Child implements RemoteRegion {
  final long address;
  final long key;
  private final long length;

  ImportHandle(ContextHandle context, Registration registration, long length) {
    super(context, registration.handle());
    this.address = registration.address();
    this.key = registration.key();
    this.length = length;
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  void release(@Nullable Session session) {
    if (session != null) {
      context.recentPosters.awaitPostsInFlight();
      context.binding.releasing("closing an import", () -> session.unimportRegion(handle));
    }
  }

  @Override
  Resource describe() {
    return context.resource(Resource.Type.IMPORT, null, length, null);
  }
}
