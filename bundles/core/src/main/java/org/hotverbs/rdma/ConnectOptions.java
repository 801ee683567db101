package org.hotverbs.rdma;

import java.util.OptionalInt;

/** How a connection behaves on the wire. Timers use InfiniBand's encodings. Immutable. */
public final class ConnectOptions {
  /** The value of {@link #rnrRetries()} that never gives up. */
  public static final int RETRY_FOREVER = 7;

  private final OptionalInt mtu;
  private final OptionalInt readDepth;
  private final int trafficClass;
  private final int serviceLevel;
  private final int hopLimit;
  private final int ackTimeout;
  private final int retries;
  private final int rnrTimer;
  private final int rnrRetries;

  private ConnectOptions(Builder builder) {
    mtu = builder.mtu;
    readDepth = builder.readDepth;
    trafficClass = builder.trafficClass;
    serviceLevel = builder.serviceLevel;
    hopLimit = builder.hopLimit;
    ackTimeout = builder.ackTimeout;
    retries = builder.retries;
    rnrTimer = builder.rnrTimer;
    rnrRetries = builder.rnrRetries;
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Returns the path MTU, which both ends must set alike; unless set, the smaller of both ends'.
   */
  public OptionalInt mtu() {
    return mtu;
  }

  /** Returns how many reads and atomics may be under way; unless set, the most both ends allow. */
  public OptionalInt readDepth() {
    return readDepth;
  }

  /** Returns the IP traffic class (DSCP and ECN bits); 0 unless set. */
  public int trafficClass() {
    return trafficClass;
  }

  /**
   * Returns the service level, which picks InfiniBand's virtual lane or URMA's priority. Unless
   * set, it is 0, which leaves the choice to {@link QueuePair#setServiceLevel} or to RDMA CM's
   * route.
   */
  public int serviceLevel() {
    return serviceLevel;
  }

  /**
   * Returns the hop limit; 64 unless set. The kernel's RoCE devices take the route's instead, and a
   * warning says so.
   */
  public int hopLimit() {
    return hopLimit;
  }

  /** Returns n, where an acknowledgement is awaited for 4.096 µs × 2ⁿ; 14 (67 ms) unless set. */
  public int ackTimeout() {
    return ackTimeout;
  }

  /** Returns how often an unanswered packet is sent again; 7 unless set. */
  public int retries() {
    return retries;
  }

  /**
   * Returns the code for how long a peer waits when no receive is posted; 12 (0.64 ms) unless set.
   */
  public int rnrTimer() {
    return rnrTimer;
  }

  /**
   * Returns how often a send that finds no receive is repeated; {@link #RETRY_FOREVER} unless set.
   */
  public int rnrRetries() {
    return rnrRetries;
  }

  /** Collects options, each of which is described at its getter. */
  public static final class Builder {
    private OptionalInt mtu = OptionalInt.empty();
    private OptionalInt readDepth = OptionalInt.empty();
    private int trafficClass;
    private int serviceLevel;
    private int hopLimit = 64;
    private int ackTimeout = 14;
    private int retries = 7;
    private int rnrTimer = 12;
    private int rnrRetries = RETRY_FOREVER;

    private Builder() {}

    public Builder mtu(int bytes) {
      mtu = OptionalInt.of(Bounds.mtu(bytes));
      return this;
    }

    public Builder readDepth(int requests) {
      readDepth = OptionalInt.of(Bounds.within("readDepth", requests, 1, 255));
      return this;
    }

    public Builder trafficClass(int value) {
      trafficClass = Bounds.within("trafficClass", value, 0, 255);
      return this;
    }

    public Builder serviceLevel(int level) {
      serviceLevel = Bounds.within("serviceLevel", level, 0, 15);
      return this;
    }

    public Builder hopLimit(int hops) {
      hopLimit = Bounds.within("hopLimit", hops, 1, 255);
      return this;
    }

    public Builder ackTimeout(int exponent) {
      ackTimeout = Bounds.within("ackTimeout", exponent, 1, 31);
      return this;
    }

    public Builder retries(int count) {
      retries = Bounds.within("retries", count, 0, 7);
      return this;
    }

    public Builder rnrTimer(int code) {
      rnrTimer = Bounds.within("rnrTimer", code, 0, 31);
      return this;
    }

    public Builder rnrRetries(int count) {
      rnrRetries = Bounds.within("rnrRetries", count, 0, RETRY_FOREVER);
      return this;
    }

    public ConnectOptions build() {
      return new ConnectOptions(this);
    }
  }
}
