package org.hotverbs.driver.urma;

import java.util.Objects;
import java.util.Set;
import org.hotverbs.driver.urma.Records.Endpoint;
import org.hotverbs.driver.urma.Records.Opened;
import org.hotverbs.driver.urma.Records.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.urma.Pinning;
import org.hotverbs.rdma.urma.UrmaOptions;

/** Opens the library's contexts, one for each EID and direction, and counts their users. */
final class Contexts {
  private final Urma urma;
  private final Holdings holdings;
  private final long root;
  private final Segments segments;

  Contexts(Urma urma, Holdings holdings, long root, Segments segments) {
    this.urma = urma;
    this.holdings = holdings;
    this.root = root;
    this.segments = segments;
  }

  /** Returns the library's context behind an application's. */
  static long urmaOf(long context) {
    return Raw.getLong(Raw.getLong(context + Opened.ENDPOINT) + Endpoint.URMA);
  }

  static int eventDescriptor(long urmaContext) {
    return Raw.getInt(urmaContext + Abi.Context.ASYNC_FD);
  }

  long open(GidAddress eid, UrmaOptions options, UrmaOptions.PathType fallback) {
    int direction =
        switch (options.direction()) {
          case HOST_TO_DEVICE -> 0;
          case DEVICE_TO_DEVICE -> 1;
        };
    long endpoint = Raw.getLong(root + Root.FIRST_ENDPOINT);
    while (endpoint != 0
        && !(Raw.getInt(endpoint + Endpoint.DIRECTION) == direction
            && eidAt(endpoint + Endpoint.EID).equals(eid))) {
      endpoint = Raw.getLong(endpoint + Endpoint.NEXT);
    }
    if (endpoint == 0) {
      endpoint = create(eid, direction);
    }
    long context = holdings.allocate(Opened.BYTES);
    Raw.putLong(context + Opened.ENDPOINT, endpoint);
    Raw.putInt(
        context + Opened.PATH_TYPE,
        switch (Objects.requireNonNullElse(options.pathType(), fallback)) {
          case RELIABLE -> 0;
          case COMPACT -> 1;
        });
    count(endpoint + Endpoint.USERS, 1);
    try {
      UrmaOptions.SharedSegment shared = options.sharedSegment();
      if (shared != null) {
        share(context, endpoint, shared);
      }
    } catch (RuntimeException e) {
      close(context);
      throw e;
    }
    return context;
  }

  void close(long context) {
    long endpoint = Raw.getLong(context + Opened.ENDPOINT);
    if (Raw.getInt(context + Opened.SHARES) != 0 && count(endpoint + Endpoint.SHARERS, -1) == 0) {
      segments.deregister(Raw.getLong(endpoint + Endpoint.SHARED_REGION));
      Raw.putLong(endpoint + Endpoint.SHARED_REGION, 0);
    }
    holdings.free(context);
    if (count(endpoint + Endpoint.USERS, -1) > 0) {
      return;
    }
    long link = root + Root.FIRST_ENDPOINT;
    while (Raw.getLong(link) != endpoint) {
      link = Raw.getLong(link) + Endpoint.NEXT;
    }
    Raw.putLong(link, Raw.getLong(endpoint + Endpoint.NEXT));
    long opened = Raw.getLong(endpoint + Endpoint.URMA);
    holdings.free(endpoint);
    holdings.unwatch(eventDescriptor(opened));
    Urma.check("delete_context", holdings.release(urma.deleteContext, opened));
  }

  private long create(GidAddress eid, int direction) {
    long device = Raw.getLong(root + Root.DEVICE);
    long opened =
        holdings.hold(
            urma.deleteContext,
            Urma.created(
                "create_context", urma.createContext.create(device, indexOf(device, eid), 0)));
    try {
      holdings.watch(eventDescriptor(opened));
    } catch (RuntimeException e) {
      holdings.release(urma.deleteContext, opened);
      throw e;
    }
    long endpoint = holdings.allocate(Endpoint.BYTES);
    Raw.putLong(endpoint + Endpoint.URMA, opened);
    Raw.putBytes(endpoint + Endpoint.EID, eid.toBytes());
    Raw.putInt(endpoint + Endpoint.DIRECTION, direction);
    Raw.putLong(endpoint + Endpoint.NEXT, Raw.getLong(root + Root.FIRST_ENDPOINT));
    Raw.putLong(root + Root.FIRST_ENDPOINT, endpoint);
    return endpoint;
  }

  private int indexOf(long device, GidAddress eid) {
    try (Scratch count = new Scratch(Integer.BYTES)) {
      long list = urma.getEidList.call(device, count.address());
      if (list != 0) {
        try {
          for (long i = 0; i < Raw.getInt(count.address()); i++) {
            long entry = list + i * Abi.EidInfo.BYTES;
            if (eidAt(entry + Abi.EidInfo.EID).equals(eid)) {
              return Raw.getInt(entry + Abi.EidInfo.EID_INDEX);
            }
          }
        } finally {
          urma.freeEidList.call(list);
        }
      }
    }
    throw new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        "the device no longer has this EID; choose another: eid=" + eid);
  }

  private void share(long context, long endpoint, UrmaOptions.SharedSegment wanted) {
    if (Raw.getLong(endpoint + Endpoint.SHARED_REGION) == 0) {
      Raw.putLong(
          endpoint + Endpoint.SHARED_REGION,
          segments
              .register(
                  context,
                  wanted.address(),
                  wanted.length(),
                  Set.of(Access.REMOTE_WRITE),
                  Pinning.NON_PINNED)
              .handle());
      Raw.putLong(endpoint + Endpoint.SHARED_ADDRESS, wanted.address());
      Raw.putLong(endpoint + Endpoint.SHARED_LENGTH, wanted.length());
    }
    UrmaOptions.SharedSegment present =
        new UrmaOptions.SharedSegment(
            Raw.getLong(endpoint + Endpoint.SHARED_ADDRESS),
            Raw.getLong(endpoint + Endpoint.SHARED_LENGTH));
    if (!present.equals(wanted)) {
      throw new IllegalArgumentException(
          "the contexts of this EID and direction share another segment: present="
              + present
              + " wanted="
              + wanted);
    }
    Raw.putInt(context + Opened.SHARES, 1);
    count(endpoint + Endpoint.SHARERS, 1);
  }

  private static int count(long counter, int change) {
    int users = Raw.getInt(counter) + change;
    Raw.putInt(counter, users);
    return users;
  }

  private static GidAddress eidAt(long address) {
    return GidAddress.fromBytes(Raw.getBytes(address, GidAddress.BYTES));
  }
}
