package org.hotverbs.manager.handles;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.SendStaging;

/** A recording session that also takes staged sends. */
final class StagingSession extends RecordingSession implements SendStaging {
  final List<Posted> staged = new ArrayList<>();
  private final Posted[] places = new Posted[Requests.MAX_BATCH];

  @Override
  public void stageSend(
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
      long remoteKey) {
    places[place] = Posted.of(token, opcode, flags, immediate, address, length, remoteAddress);
  }

  @Override
  public int postStaged(long queuePair, int count) {
    List<Posted> requests = Arrays.asList(places).subList(0, count);
    staged.addAll(requests);
    return accept(requests);
  }
}
