package org.hotverbs.channel;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.wire.Terms;
import org.jspecify.annotations.Nullable;

/** How an endpoint's channels behave. Immutable. */
public final class ChannelOptions {
  private final Duration timeout;
  private final int maxMessageBytes;
  private final int creditBytes;
  private final int minMultiReceive;
  private final int earlyMessages;
  private final List<String> devices;
  private final @Nullable String secret;

  private ChannelOptions(Builder builder) {
    timeout = builder.timeout;
    maxMessageBytes = builder.maxMessageBytes;
    creditBytes = builder.creditBytes;
    minMultiReceive = builder.minMultiReceive;
    earlyMessages = builder.earlyMessages;
    devices = builder.devices;
    secret = builder.secret;
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Returns how long connecting, resuming and closing may take, and a peer may be silent; 10 s
   * unless set.
   */
  public Duration timeout() {
    return timeout;
  }

  /** Returns the longest message that this end takes; 64 MiB unless set, and at most 1 GiB. */
  public int maxMessageBytes() {
    return maxMessageBytes;
  }

  /** Returns how far a peer may send ahead of the application; 256 KiB unless set. */
  public int creditBytes() {
    return creditBytes;
  }

  /** Returns the least room that keeps a multi-receive buffer posted; 16 KiB unless set. */
  public int minMultiReceive() {
    return minMultiReceive;
  }

  /**
   * Returns how many messages a shared receive context keeps while it has no buffer; 1,024 unless
   * set.
   */
  public int earlyMessages() {
    return earlyMessages;
  }

  /**
   * Returns the names of the devices to use, best first. Unless set it is empty, which allows all.
   */
  public List<String> devices() {
    return devices;
  }

  /** Returns what both ends must know. Each proves it to the other without sending it. */
  public Optional<String> secret() {
    return Optional.ofNullable(secret);
  }

  static int within(String name, long value, int min, int max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          name + " must be from " + min + " to " + max + ": " + name + "=" + value);
    }
    return (int) value;
  }

  /** Collects options, each of which is described at its getter. */
  public static final class Builder {
    private Duration timeout = Duration.ofSeconds(10);
    private int maxMessageBytes = 64 << 20;
    private int creditBytes = 256 << 10;
    private int minMultiReceive = 16 << 10;
    private int earlyMessages = 1024;
    private List<String> devices = List.of();
    private @Nullable String secret;

    private Builder() {}

    public Builder timeout(Duration value) {
      within(
          "timeoutMillis",
          TimeUnit.MILLISECONDS.convert(value),
          Terms.MIN_TIMEOUT_MILLIS,
          Terms.MAX_TIMEOUT_MILLIS);
      timeout = value;
      return this;
    }

    public Builder maxMessageBytes(int bytes) {
      maxMessageBytes = within("maxMessageBytes", bytes, 1, Terms.MAX_MESSAGE_BYTES);
      return this;
    }

    public Builder creditBytes(int bytes) {
      creditBytes = within("creditBytes", bytes, Terms.MIN_CREDIT_BYTES, Terms.MAX_CREDIT_BYTES);
      return this;
    }

    public Builder minMultiReceive(int bytes) {
      minMultiReceive = within("minMultiReceive", bytes, 0, Integer.MAX_VALUE);
      return this;
    }

    public Builder earlyMessages(int count) {
      earlyMessages = within("earlyMessages", count, 1, 1 << 20);
      return this;
    }

    public Builder devices(String... names) {
      devices = List.of(names);
      return this;
    }

    public Builder secret(String text) {
      if (text.isEmpty()) {
        throw new IllegalArgumentException("the secret is empty: give some text, or set none");
      }
      secret = text;
      return this;
    }

    public ChannelOptions build() {
      return new ChannelOptions(this);
    }
  }
}
