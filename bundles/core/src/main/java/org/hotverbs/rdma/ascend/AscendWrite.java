package org.hotverbs.rdma.ascend;

import java.util.Objects;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RequestExtension;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Feature;

/**
 * Turns a write into one of the Ascend's own: {@code batch.write(...).with(AscendWrite.reduce(SUM,
 * FLOAT16))}. Needs {@link Feature#NOTIFY_AND_REDUCE}. Its completion is that of a write.
 *
 * @param reduction how the data is combined with the peer's memory
 */
public record AscendWrite(Reduction reduction) implements RequestExtension {

  /** How two elements are combined. */
  public enum Operator {
    MAX,
    MIN,
    SUM
  }

  /** What the elements are. */
  public enum ElementType {
    INT8(1),
    INT16(2),
    INT32(4),
    FLOAT16(2),
    FLOAT32(4),
    BFLOAT16(2);

    private final int bytes;

    ElementType(int bytes) {
      this.bytes = bytes;
    }
  }

  /** An element-wise combination. */
  public record Reduction(Operator operator, ElementType type) {
    public Reduction {
      Objects.requireNonNull(operator, "operator");
      Objects.requireNonNull(type, "type");
    }
  }

  public AscendWrite {
    Objects.requireNonNull(reduction, "reduction");
  }

  public static AscendWrite reduce(Operator operator, ElementType type) {
    return new AscendWrite(new Reduction(operator, type));
  }

  @Override
  public Feature feature() {
    return Feature.NOTIFY_AND_REDUCE;
  }

  @Override
  public void check(Opcode opcode, int flags, int length) {

    // The library silently drops the immediate data of these opcodes.
    if (opcode != Opcode.WRITE || (flags & SendBatch.IMMEDIATE) != 0) {
      throw new IllegalArgumentException(
          "only a write without immediate data can reduce: opcode=" + opcode);
    }
    if (length % reduction.type().bytes != 0) {
      throw new IllegalArgumentException(
          "a reduction needs whole elements: length=" + length + " type=" + reduction.type());
    }
  }
}
