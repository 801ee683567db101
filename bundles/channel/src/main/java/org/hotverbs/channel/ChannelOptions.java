package org.hotverbs.channel;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;

/** How an endpoint's channels behave. Immutable. */
public final class ChannelOptions {
  private final Duration timeout;
  private final Duration connectTimeout;
  private final Duration silenceTimeout;
  private final @Nullable Duration greetingTimeout;
  private final int maxMessageBytes;
  private final int creditBytes;
  private final boolean creditGrows;
  private final int minMultiReceive;
  private final int earlyMessages;
  private final List<String> devices;
  private final FabricOptions fabric;
  private final @Nullable String secret;
  private final boolean encryption;
  private final @Nullable Supplier<SSLContext> sslContext;
  private final boolean requireClientCertificate;
  private final boolean checkHostName;
  private final @Nullable Predicate<? super InetSocketAddress> acceptFilter;
  private final @Nullable Executor executor;

  private ChannelOptions(Builder builder) {
    timeout = builder.timeout;
    connectTimeout = Objects.requireNonNullElse(builder.connectTimeout, timeout);
    silenceTimeout = Objects.requireNonNullElse(builder.silenceTimeout, timeout);
    greetingTimeout = builder.greetingTimeout;
    maxMessageBytes = builder.maxMessageBytes;
    creditBytes = builder.creditBytes;
    creditGrows = builder.creditGrows;
    minMultiReceive = builder.minMultiReceive;
    earlyMessages = builder.earlyMessages;
    devices = builder.devices;
    fabric = builder.fabric;
    secret = builder.secret;
    encryption = !Boolean.FALSE.equals(builder.encryption);
    sslContext = builder.sslContext;
    requireClientCertificate = builder.requireClientCertificate;
    checkHostName = builder.checkHostName;
    acceptFilter = builder.acceptFilter;
    executor = builder.executor;
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Returns how long closing may take, and the default of the next two; 10 s unless set. */
  public Duration timeout() {
    return timeout;
  }

  /** Returns how long connecting may take. */
  public Duration connectTimeout() {
    return connectTimeout;
  }

  /**
   * Returns how long the peer may be silent or out of reach before the channel fails. Set it above
   * the peer's longest pause, as for garbage collection.
   */
  public Duration silenceTimeout() {
    return silenceTimeout;
  }

  /**
   * Returns how soon a listener must greet. If this is set, a client takes a peer that is silent
   * for longer for some other service.
   */
  public Optional<Duration> greetingTimeout() {
    return Optional.ofNullable(greetingTimeout);
  }

  /** Returns the longest message that this end takes; 64 MiB unless set, and at most 1 GiB. */
  public int maxMessageBytes() {
    return maxMessageBytes;
  }

  /** Returns how far a peer may send ahead of the application; 256 KiB unless set. */
  public int creditBytes() {
    return creditBytes;
  }

  /**
   * Returns whether the credit grows to fill a long path, as it does unless {@link #creditBytes()}
   * is set.
   */
  public boolean creditGrows() {
    return creditGrows;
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
   * Returns the names of the devices to use, best first. Naming any demands RDMA, so no message
   * travels on TCP, and a software device that is named may run over UDP. Unless set it is empty,
   * which allows TCP, shared memory and every NIC.
   */
  public List<String> devices() {
    return devices;
  }

  /** Returns how to use the network. What is unset here comes from the operator's settings. */
  public FabricOptions fabric() {
    return fabric;
  }

  /**
   * Returns what both ends must know. Each proves it to the other without sending it, and the
   * channel is encrypted unless that is turned off.
   */
  public Optional<String> secret() {
    return Optional.ofNullable(secret);
  }

  /**
   * Returns whether channels are encrypted, as they are with a secret or an {@link SSLContext}
   * unless {@link Builder#encryption} says no. Ends that differ in this refuse each other.
   */
  public boolean encrypted() {
    return encryption && (secret != null || sslContext != null);
  }

  /**
   * Returns where this end's certificate and trust come from. It is asked for each new TCP
   * connection, so that a renewed certificate needs no restart. That happens on the domain's one
   * thread for TLS handshakes, which all wait while it or the context's managers block.
   */
  public Optional<Supplier<SSLContext>> sslContext() {
    return Optional.ofNullable(sslContext);
  }

  /**
   * Returns whether a listener takes only clients with a certificate that it trusts; not unless
   * set.
   */
  public boolean requireClientCertificate() {
    return requireClientCertificate;
  }

  /**
   * Returns whether a client with an {@link SSLContext} checks that the listener's certificate
   * names the host that it dialled, as HTTPS does; it does unless set.
   */
  public boolean checkHostName() {
    return checkHostName;
  }

  /**
   * Returns who may connect to this endpoint's listeners, by TCP address; anybody unless set. It is
   * asked on the domain's control thread, also when a channel resumes, and must not block.
   */
  public Optional<Predicate<? super InetSocketAddress>> acceptFilter() {
    return Optional.ofNullable(acceptFilter);
  }

  /** Returns where futures complete; on the domain's own threads unless set. */
  public Optional<Executor> executor() {
    return Optional.ofNullable(executor);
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
    private boolean creditGrows = true;
    private int minMultiReceive = 16 << 10;
    private int earlyMessages = 1024;
    private List<String> devices = List.of();
    private FabricOptions fabric = FabricOptions.UNSET;
    private @Nullable Boolean encryption;
    private boolean requireClientCertificate;
    private boolean checkHostName = true;
    private @Nullable String secret;
    private @Nullable Supplier<SSLContext> sslContext;
    private @Nullable Duration connectTimeout;
    private @Nullable Duration silenceTimeout;
    private @Nullable Duration greetingTimeout;
    private @Nullable Predicate<? super InetSocketAddress> acceptFilter;
    private @Nullable Executor executor;

    private Builder() {}

    public Builder timeout(Duration value) {
      timeout = checked("timeoutMillis", value, ConnectionParameters.MIN_TIMEOUT_MILLIS);
      return this;
    }

    public Builder connectTimeout(Duration value) {
      connectTimeout = checked("connectTimeoutMillis", value, 1);
      return this;
    }

    public Builder silenceTimeout(Duration value) {
      silenceTimeout =
          checked("silenceTimeoutMillis", value, ConnectionParameters.MIN_TIMEOUT_MILLIS);
      return this;
    }

    public Builder greetingTimeout(Duration value) {
      greetingTimeout = checked("greetingTimeoutMillis", value, 1);
      return this;
    }

    public Builder maxMessageBytes(int bytes) {
      maxMessageBytes = within("maxMessageBytes", bytes, 1, ConnectionParameters.MAX_MESSAGE_BYTES);
      return this;
    }

    public Builder creditBytes(int bytes) {
      creditBytes =
          within(
              "creditBytes",
              bytes,
              ConnectionParameters.MIN_CREDIT_BYTES,
              ConnectionParameters.MAX_CREDIT_BYTES);
      creditGrows = false;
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

    public Builder fabric(FabricOptions options) {
      fabric = Objects.requireNonNull(options, "options");
      return this;
    }

    public Builder secret(String text) {
      if (Objects.requireNonNull(text, "the secret is null: give some text, or set none")
          .isEmpty()) {
        throw new IllegalArgumentException("the secret is empty: give some text, or set none");
      }
      secret = text;
      return this;
    }

    /**
     * With false, the ends still prove the secret, and then talk in the clear. That is for a
     * trusted fabric: whoever records the proof can test guesses of the secret.
     */
    public Builder encryption(boolean wanted) {
      encryption = wanted;
      return this;
    }

    public Builder sslContext(SSLContext context) {
      Objects.requireNonNull(context, "context");
      return sslContext(() -> context);
    }

    public Builder sslContext(Supplier<SSLContext> current) {
      sslContext = Objects.requireNonNull(current, "current");
      return this;
    }

    public Builder requireClientCertificate(boolean required) {
      requireClientCertificate = required;
      return this;
    }

    public Builder checkHostName(boolean checked) {
      checkHostName = checked;
      return this;
    }

    public Builder acceptFilter(Predicate<? super InetSocketAddress> mayConnect) {
      acceptFilter = Objects.requireNonNull(mayConnect, "mayConnect");
      return this;
    }

    public Builder executor(Executor forFutures) {
      executor = Objects.requireNonNull(forFutures, "forFutures");
      return this;
    }

    public ChannelOptions build() {
      if (Boolean.TRUE.equals(encryption) && secret == null && sslContext == null) {
        throw new IllegalArgumentException(
            "encryption needs a secret or an sslContext: give one of them");
      } else if (sslContext != null && Boolean.FALSE.equals(encryption)) {
        throw new IllegalArgumentException(
            "a certificate vouches for nothing in the clear: drop sslContext, or encryption(false)");
      } else if (sslContext == null && requireClientCertificate) {
        throw new IllegalArgumentException(
            "requireClientCertificate needs an sslContext that says whom to trust");
      }
      return new ChannelOptions(this);
    }

    private static Duration checked(String name, Duration value, int minMillis) {
      within(
          name,
          TimeUnit.MILLISECONDS.convert(value),
          minMillis,
          ConnectionParameters.MAX_TIMEOUT_MILLIS);
      return value;
    }
  }
}
