package org.hotverbs.rdma;

import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.urma.UrmaOptions;
import org.jspecify.annotations.Nullable;

/** Which port and source address a context uses. Immutable. */
public final class ContextOptions {
  private final OptionalInt port;
  private final OptionalInt gidIndex;
  private final @Nullable GidAddress address;
  private final @Nullable UrmaOptions urma;

  private ContextOptions(Builder builder) {
    port = builder.port;
    gidIndex = builder.gidIndex;
    address = builder.address;
    urma = builder.urma;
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

  public Optional<GidAddress> address() {
    return Optional.ofNullable(address);
  }

  public Optional<UrmaOptions> urma() {
    return Optional.ofNullable(urma);
  }

  /** Narrows the choice; what is left open goes to an active port and {@link Gid#PREFERENCE}. */
  public static final class Builder {
    private OptionalInt port = OptionalInt.empty();
    private OptionalInt gidIndex = OptionalInt.empty();
    private @Nullable GidAddress address;

    private @Nullable UrmaOptions urma;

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

    public Builder address(InetAddress source) {
      address = GidAddress.of(source);
      return this;
    }

    /** Adds what only a URMA device understands; any other refuses it. */
    public Builder urma(UrmaOptions options) {
      urma = options;
      return this;
    }

    public ContextOptions build() {
      return new ContextOptions(this);
    }
  }
}
