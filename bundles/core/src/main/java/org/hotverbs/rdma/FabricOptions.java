package org.hotverbs.rdma;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * How channels and transfers use the network. What a program leaves unset is taken from the
 * operator's settings, {@link Rdma#fabric()}. Immutable.
 */
public final class FabricOptions {
  /** When a connection leaves TCP for a NIC or for shared memory. */
  public enum Upgrade {
    /** It stays on TCP, whatever the peer would like. */
    NEVER,
    /** It moves once it is busy. */
    AUTO,
    /** It moves before its first byte, wherever there is a way. */
    ALWAYS
  }

  /** Sets nothing. */
  public static final FabricOptions UNSET = builder().build();

  private static final Duration DEFAULT_RETURN_DELAY = Duration.ofSeconds(30);
  private static final Duration MIN_RETURN_DELAY = Duration.ofMillis(100);
  private static final Duration MAX_RETURN_DELAY = Duration.ofDays(1);

  private final OptionalInt trafficClass;
  private final OptionalInt serviceLevel;
  private final OptionalInt partitionKey;
  private final OptionalInt gidIndex;
  private final OptionalInt mtu;
  private final @Nullable Boolean fallback;
  private final @Nullable Duration returnDelay;
  private final @Nullable Upgrade upgrade;
  private final @Nullable Boolean bypass;

  private FabricOptions(Builder builder) {
    trafficClass = builder.trafficClass;
    serviceLevel = builder.serviceLevel;
    partitionKey = builder.partitionKey;
    gidIndex = builder.gidIndex;
    mtu = builder.mtu;
    fallback = builder.fallback;
    returnDelay = builder.returnDelay;
    upgrade = builder.upgrade;
    bypass = builder.bypass;
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Returns the IP traffic class of this end's packets: four times the DSCP, plus the ECN bits. */
  public OptionalInt trafficClass() {
    return trafficClass;
  }

  /** Returns the service level of this end's packets. */
  public OptionalInt serviceLevel() {
    return serviceLevel;
  }

  /** Returns the P_Key of the partition to use on InfiniBand ports. */
  public OptionalInt partitionKey() {
    return partitionKey;
  }

  /** Returns the only GID of a NIC's port that may be used; unless set, all are tried. */
  public OptionalInt gidIndex() {
    return gidIndex;
  }

  /** Returns the largest path MTU to use. It is enough for one end to set it. */
  public OptionalInt mtu() {
    return mtu;
  }

  /** Returns when connections leave TCP; {@link Upgrade#AUTO} unless set. */
  public Upgrade upgrade() {
    return upgrade == null ? Upgrade.AUTO : upgrade;
  }

  /**
   * Returns whether RDMA may go around a proxy, address translation or a tunnel that the TCP
   * connection passes; false unless set. Both ends must allow it.
   */
  public boolean bypass() {
    return bypass != null && bypass;
  }

  /** Returns whether TCP or shared memory may serve where no NIC does; true unless set. */
  public boolean fallback() {
    return fallback == null || fallback;
  }

  /** Returns how long a NIC must be well before channels move back to it; 30 s unless set. */
  public Duration returnDelay() {
    return returnDelay == null ? DEFAULT_RETURN_DELAY : returnDelay;
  }

  /** Returns these options, with the others' values for those that are unset here. */
  public FabricOptions orElse(FabricOptions others) {
    Builder merged = new Builder();
    merged.trafficClass = first(trafficClass, others.trafficClass);
    merged.serviceLevel = first(serviceLevel, others.serviceLevel);
    merged.partitionKey = first(partitionKey, others.partitionKey);
    merged.gidIndex = first(gidIndex, others.gidIndex);
    merged.mtu = first(mtu, others.mtu);
    merged.fallback = Optional.ofNullable(fallback).orElse(others.fallback);
    merged.returnDelay = Optional.ofNullable(returnDelay).orElse(others.returnDelay);
    merged.upgrade = Optional.ofNullable(upgrade).orElse(others.upgrade);
    merged.bypass = Optional.ofNullable(bypass).orElse(others.bypass);
    return merged.build();
  }

  private static OptionalInt first(OptionalInt own, OptionalInt other) {
    return own.isPresent() ? own : other;
  }

  /** Collects options, each of which is described at its getter. */
  public static final class Builder {
    private OptionalInt trafficClass = OptionalInt.empty();
    private OptionalInt serviceLevel = OptionalInt.empty();
    private OptionalInt partitionKey = OptionalInt.empty();
    private OptionalInt gidIndex = OptionalInt.empty();
    private OptionalInt mtu = OptionalInt.empty();
    private @Nullable Boolean fallback;
    private @Nullable Duration returnDelay;
    private @Nullable Upgrade upgrade;
    private @Nullable Boolean bypass;

    private Builder() {}

    public Builder trafficClass(int value) {
      trafficClass = OptionalInt.of(Bounds.within("trafficClass", value, 0, 255));
      return this;
    }

    public Builder serviceLevel(int level) {
      serviceLevel = OptionalInt.of(Bounds.within("serviceLevel", level, 0, 15));
      return this;
    }

    public Builder partitionKey(int key) {
      partitionKey = OptionalInt.of(Bounds.partitionKey(key));
      return this;
    }

    public Builder gidIndex(int index) {
      gidIndex = OptionalInt.of(Bounds.within("gidIndex", index, 0, 65535));
      return this;
    }

    public Builder mtu(int bytes) {
      mtu = OptionalInt.of(Bounds.mtu(bytes));
      return this;
    }

    public Builder upgrade(Upgrade when) {
      upgrade = Objects.requireNonNull(when, "when");
      return this;
    }

    public Builder bypass(boolean allowed) {
      bypass = allowed;
      return this;
    }

    public Builder fallback(boolean allowed) {
      fallback = allowed;
      return this;
    }

    public Builder returnDelay(Duration delay) {
      if (delay.compareTo(MIN_RETURN_DELAY) < 0 || delay.compareTo(MAX_RETURN_DELAY) > 0) {
        throw new IllegalArgumentException(
            "returnDelay must be from 100 ms to one day: returnDelay=" + delay);
      }
      returnDelay = delay;
      return this;
    }

    public FabricOptions build() {
      return new FabricOptions(this);
    }
  }
}
