package org.hotverbs.channel.internal.wire;

/** What one end accepts, as it tells the other. The timeout is its limit for a silent peer. */
public record ConnectionParameters(int creditBytes, int maxMessageBytes, int timeoutMillis) {
  /** Three quarters of it hold the longest record, so credit can go back a quarter at a time. */
  public static final int MIN_CREDIT_BYTES = 16 << 10;

  public static final int MAX_CREDIT_BYTES = 64 << 20;
  public static final int MAX_MESSAGE_BYTES = 1 << 30;
  public static final int MIN_TIMEOUT_MILLIS = 500;
  public static final int MAX_TIMEOUT_MILLIS = 86_400_000;

  public ConnectionParameters {
    if (creditBytes < MIN_CREDIT_BYTES
        || creditBytes > MAX_CREDIT_BYTES
        || maxMessageBytes < 1
        || maxMessageBytes > MAX_MESSAGE_BYTES
        || timeoutMillis < MIN_TIMEOUT_MILLIS
        || timeoutMillis > MAX_TIMEOUT_MILLIS) {
      throw new Violation(
          "credit=" + creditBytes + " maxMessage=" + maxMessageBytes + " timeout=" + timeoutMillis);
    }
  }
}
