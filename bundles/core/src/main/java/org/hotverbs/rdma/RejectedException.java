package org.hotverbs.rdma;

/** The program that listens has turned a connection down. Its kind is {@code REFUSED}. */
public final class RejectedException extends RdmaException {
  private static final long serialVersionUID = 1;

  private final byte[] privateData;

  public RejectedException(String message, byte[] privateData) {
    super(Kind.REFUSED, message);
    this.privateData = privateData.clone();
  }

  /** Returns what the peer sent with its rejection, padded with zeros. */
  public byte[] privateData() {
    return privateData.clone();
  }
}
