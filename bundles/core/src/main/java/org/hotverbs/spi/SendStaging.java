package org.hotverbs.spi;

import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A quicker way to post, which a {@link Session} may implement as well. The manager then hands it
 * the commonest requests one by one as it checks them, which saves their copy in {@link Requests}.
 * A batch with any other request goes to {@link DataPath#postSend} as a whole.
 *
 * <p>The rules of {@link DataPath} hold, and one post's calls all come from one thread.
 */
@ConsumerType
public interface SendStaging {
  /**
   * Writes a send, write or read of one segment to where the device will find it. It must not throw
   * or tell the device, since the manager may abandon what it has staged.
   *
   * @param place counts a post's requests from 0, and is below {@link Requests#MAX_BATCH}
   * @param flags those of {@link SendBatch}, except {@link SendBatch#EXTENDED}
   * @param length at least 1
   */
  void stageSend(
      long queuePair,
      int place,
      long token,
      Opcode opcode,
      int flags,
      int immediate,
      long address,
      int length,
      long key,
      long remoteAddress,
      long remoteKey);

  /** Posts the first {@code count} places, at least one, as {@link DataPath#postSend} would. */
  int postStaged(long queuePair, int count);
}
