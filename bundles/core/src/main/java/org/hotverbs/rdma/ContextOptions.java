package org.hotverbs.rdma;

import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.urma.UrmaOptions;
import org.jspecify.annotations.Nullable;

/** Which port and source address a context uses, and how its queues behave. Immutable. */
public final class ContextOptions {
  private final OptionalInt port;
  private final OptionalInt gidIndex;
  private final OptionalInt partitionKey;
  private final @Nullable GidAddress address;
  private final @Nullable UrmaOptions urma;
  private final boolean nonBlocking;
  private final boolean overcommit;

  private ContextOptions(Builder builder) {
    port = builder.port;
    gidIndex = builder.gidIndex;
    partitionKey = builder.partitionKey;
    address = builder.address;
    urma = builder.urma;
    nonBlocking = builder.nonBlocking;
    overcommit = builder.overcommit;
  }

  public static Builder builder() {
    return new Builder();
  }

  public OptionalInt port() {
    return port;
  }

  public OptionalInt gidIndex() {
    return gidIndex;
  }

  public OptionalInt partitionKey() {
    return partitionKey;
  }

  public Optional<GidAddress> address() {
    return Optional.ofNullable(address);
  }

  public Optional<UrmaOptions> urma() {
    return Optional.ofNullable(urma);
  }

  public boolean nonBlocking() {
    return nonBlocking;
  }

  public boolean overcommit() {
    return overcommit;
  }

  /** Narrows the choice; what is left open goes to an active port and {@link Gid#PREFERENCE}. */
  public static final class Builder {
    private OptionalInt port = OptionalInt.empty();
    private OptionalInt gidIndex = OptionalInt.empty();
    private OptionalInt partitionKey = OptionalInt.empty();
    private @Nullable GidAddress address;

    private @Nullable UrmaOptions urma;
    private boolean nonBlocking;
    private boolean overcommit;

    private Builder() {}

    public Builder port(int number) {
      port = OptionalInt.of(Bounds.within("port", number, 0, 255));
      return this;
    }

    /** Takes the address now at this index. The context follows it if it moves to another. */
    public Builder gidIndex(int index) {
      gidIndex = OptionalInt.of(Bounds.within("gidIndex", index, 0, 65535));
      return this;
    }

    /**
     * Picks the InfiniBand partition by its P_Key, whose membership bit is ignored. Unless set, it
     * is the first of which the port is a full member. Any other kind of port has only the default,
     * 0xffff, and refuses the rest.
     */
    public Builder partitionKey(int key) {
      partitionKey = OptionalInt.of(Bounds.partitionKey(key));
      return this;
    }

    public Builder address(InetAddress source) {
      address = GidAddress.of(source);
      return this;
    }

    /** Adds what only a URMA device understands; any other refuses it. */
    public Builder urma(UrmaOptions options) {
      urma = options;
      return this;
    }

    /**
     * Makes posts and polls return 0 where they would wait for a swap or a stopped driver; {@link
     * CompletionQueue#awaitReady} returns when that is over. A poll also returns 0 while another
     * thread is using the queue. A queue pair that fails is stopped and flushed by another thread,
     * a moment after the post or poll that found the failure. All other calls still wait.
     */
    public Builder nonBlocking(boolean enabled) {
      nonBlocking = enabled;
      return this;
    }

    /**
     * Makes a completion queue's capacity limit the requests that are outstanding, rather than the
     * sum of its queues' depths. While it is fully booked, posts accept nothing: poll, then post
     * again, even if the poll returned 0, since unsignalled requests free their room silently.
     * Posted receives count too, so leave room for sends.
     */
    public Builder overcommit(boolean enabled) {
      overcommit = enabled;
      return this;
    }

    public ContextOptions build() {
      return new ContextOptions(this);
    }
  }
}
