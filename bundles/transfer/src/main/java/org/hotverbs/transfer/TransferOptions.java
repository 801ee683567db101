package org.hotverbs.transfer;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;

/** How one side of a transfer behaves. Immutable. */
public final class TransferOptions {
  private final @Nullable String token;
  private final @Nullable String device;
  private final FabricOptions fabric;
  private final boolean encrypted;
  private final boolean overwrite;
  private final Duration timeout;
  private final Consumer<Progress> progress;
  private final Consumer<String> notices;

  private TransferOptions(Builder builder) {
    token = builder.token;
    device = builder.device;
    fabric = builder.fabric;
    encrypted = token != null && builder.encryption;
    overwrite = builder.overwrite;
    timeout = builder.timeout;
    progress = builder.progress;
    notices = builder.notices;
  }

  /** Starts options for a peer that knows the same token, which never crosses the wire. */
  public static Builder withToken(String token) {
    if (token.isEmpty()) {
      throw new IllegalArgumentException("the token is empty");
    }
    return new Builder(token);
  }

  /**
   * Starts options for the bare protocol over RDMA CM, which has no token, encryption, names,
   * checksum or resume.
   */
  public static Builder plain() {
    return new Builder(null);
  }

  /** Returns the token, or nothing for the bare protocol. */
  public Optional<String> token() {
    return Optional.ofNullable(token);
  }

  /**
   * Returns whether names and content are encrypted, as they are with a token unless that is turned
   * off.
   */
  public boolean encrypted() {
    return encrypted;
  }

  /** Returns the only device to use; unless set, any that reaches the peer. */
  public Optional<String> device() {
    return Optional.ofNullable(device);
  }

  /** Returns how to use the network. What is unset here comes from the operator's settings. */
  public FabricOptions fabric() {
    return fabric;
  }

  /**
   * Returns whether a receiver replaces files that differ, and sets the modes of folders that
   * exist.
   */
  public boolean overwrite() {
    return overwrite;
  }

  /**
   * Returns how long connecting and failing over may take, and a peer may be silent; 10 s unless
   * set.
   */
  public Duration timeout() {
    return timeout;
  }

  /**
   * Returns who is told the progress: at most ten times a second, one call at a time, on any
   * thread.
   */
  public Consumer<Progress> progress() {
    return progress;
  }

  /**
   * Returns who is told, in a sentence, of each thing that a sender skips, or that a receiver's
   * file system cannot keep.
   */
  public Consumer<String> notices() {
    return notices;
  }

  /** Collects options, each of which is described at its getter. */
  public static final class Builder {
    private final @Nullable String token;
    private @Nullable String device;
    private FabricOptions fabric = FabricOptions.UNSET;
    private boolean encryption = true;
    private boolean overwrite;
    private Duration timeout = Duration.ofSeconds(10);
    private Consumer<Progress> progress = unused -> {};
    private Consumer<String> notices = unused -> {};

    private Builder(@Nullable String token) {
      this.token = token;
    }

    /** With false at both sides, the token is only proven. That is for a trusted fabric. */
    public Builder encryption(boolean wanted) {
      encryption = wanted;
      return this;
    }

    public Builder device(String name) {
      device = Objects.requireNonNull(name, "name");
      return this;
    }

    public Builder fabric(FabricOptions options) {
      fabric = Objects.requireNonNull(options, "options");
      return this;
    }

    public Builder overwrite(boolean allowed) {
      overwrite = allowed;
      return this;
    }

    public Builder timeout(Duration value) {
      timeout = ChannelOptions.builder().timeout(value).build().timeout();
      return this;
    }

    public Builder progress(Consumer<Progress> listener) {
      progress = Objects.requireNonNull(listener, "listener");
      return this;
    }

    public Builder notices(Consumer<String> listener) {
      notices = Objects.requireNonNull(listener, "listener");
      return this;
    }

    public TransferOptions build() {
      return new TransferOptions(this);
    }
  }
}
