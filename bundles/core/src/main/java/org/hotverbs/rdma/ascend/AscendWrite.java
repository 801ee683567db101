package org.hotverbs.rdma.ascend;

import java.util.Objects;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RequestExtension;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Feature;
import org.jspecify.annotations.Nullable;

/**
 * Turns a write into one of the Ascend's own: {@code batch.write(...).with(AscendWrite.reduce(SUM,
 * FLOAT16))}. Needs {@link Feature#NOTIFY_AND_REDUCE}. Its completion is that of a write.
 *
 * @param reduction how the data is combined with the peer's memory, or null to overwrite it
 */
public record AscendWrite(@Nullable Reduction reduction, boolean notifies)
    implements RequestExtension {
  /**
   * A write that also notifies the peer's NPU.
   *
   * @deprecated a post refuses it, since rdma_lite drops the notification's target. Use a write
   *     with immediate data
   */
  @Deprecated public static final AscendWrite NOTIFY = new AscendWrite(null, true);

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
    if (reduction == null && !notifies) {
      throw new IllegalArgumentException(
          "a write that neither reduces nor notifies needs no extension");
    }
  }

  public static AscendWrite reduce(Operator operator, ElementType type) {
    return new AscendWrite(new Reduction(operator, type), false);
  }

  /**
   * Adds a notification.
   *
   * @deprecated as {@link #NOTIFY} is
   */
  @Deprecated
  public AscendWrite andNotify() {
    return new AscendWrite(reduction, true);
  }

  @Override
  public Feature feature() {
    return Feature.NOTIFY_AND_REDUCE;
  }

  @Override
  public void check(Opcode opcode, int flags, int length) {
    if (notifies) {
      throw new IllegalArgumentException(
          "a notification would have no target, which rdma_lite drops: follow the write with one that has immediate data");
    }
    // The library silently drops the immediate data of these opcodes.
    if (opcode != Opcode.WRITE || (flags & SendBatch.IMMEDIATE) != 0) {
      throw new IllegalArgumentException(
          "only a write without immediate data can reduce: opcode=" + opcode);
    }
    if (reduction != null && length % reduction.type().bytes != 0) {
      throw new IllegalArgumentException(
          "a reduction needs whole elements: length=" + length + " type=" + reduction.type());
    }
  }
}
