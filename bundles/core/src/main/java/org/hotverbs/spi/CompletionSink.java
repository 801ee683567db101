package org.hotverbs.spi;

import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.osgi.annotation.versioning.ProviderType;

/** Takes completions during {@link DataPath#poll}. It never calls back into the driver. */
@ProviderType
public interface CompletionSink {
  /** Reports the success of a send, write, read or atomic. */
  void sent(long token);

  /** Does what {@link #sent} does for {@code count} tokens that rise by one, at less cost. */
  default void sentRun(long firstToken, int count) {
    for (int i = 0; i < count; i++) {
      sent(firstToken + i);
    }
  }

  /**
   * Reports the success of a receive.
   *
   * @param opcode {@link Opcode#RECEIVE} or {@link Opcode#RECEIVE_WRITE}
   * @param immediate the peer's 32-bit value, or {@link Completions#NO_IMMEDIATE}
   */
  void received(long token, int queuePairNumber, Opcode opcode, int length, long immediate);

  /** Reports the failure of any request. */
  void failed(long token, int queuePairNumber, Status status);
}
