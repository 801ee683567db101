package org.hotverbs.tools.bench;

import java.io.IOException;

/**
 * Sends and receives in one {@link Style}, with buffers of its own whose contents do not matter.
 * One thread calls it, and no length exceeds the plan's size.
 */
interface Messenger {
  /** Returns once the message has been handed over, which may be before it arrives. */
  void send(int length) throws IOException, InterruptedException;

  /**
   * Waits for a message, and returns its length, or a negative number if the peer has closed.
   *
   * @param expected the length that was agreed, by which a byte stream finds the message's end
   */
  int receive(int expected) throws IOException, InterruptedException;
}
