package org.hotverbs.driver.hns;

import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.ascend.AscendWrite;
import org.hotverbs.spi.Requests;
import org.jspecify.annotations.Nullable;

/** The codes of a request, which rdma_lite and HCCP have in common. */
final class Opcodes {
  // By the ordinal of AscendWrite.ElementType.
  private static final byte[] ELEMENT_CODES = {0, 1, 2, 6, 7, 8};

  private Opcodes() {}

  static int of(Requests requests, int request) {
    if (reductionOf(requests, request) != null) {
      return Abi.WR_REDUCE_WRITE;
    }
    boolean immediate = (requests.flags(request) & SendBatch.IMMEDIATE) != 0;
    Opcode opcode = requests.opcode(request);
    if (opcode == Opcode.SEND) {
      return immediate ? Abi.WR_SEND_WITH_IMM : Abi.WR_SEND;
    }
    return opcode == Opcode.READ ? Abi.WR_READ : immediate ? Abi.WR_WRITE_WITH_IMM : Abi.WR_WRITE;
  }

  static AscendWrite.@Nullable Reduction reductionOf(Requests requests, int request) {
    return requests.extension(request) instanceof AscendWrite special ? special.reduction() : null;
  }

  static int operator(AscendWrite.Reduction reduction) {
    return reduction.operator().ordinal();
  }

  static int elementType(AscendWrite.Reduction reduction) {
    return ELEMENT_CODES[reduction.type().ordinal()];
  }
}
