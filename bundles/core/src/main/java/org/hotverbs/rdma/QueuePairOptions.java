package org.hotverbs.rdma;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The shape of a queue pair. Immutable. */
public final class QueuePairOptions {
  /** The depth of each side, unless it is set. */
  public static final int DEFAULT_DEPTH = 32;

  private final CompletionQueue sendCompletions;
  private final CompletionQueue receiveCompletions;
  private final @Nullable SharedReceiveQueue sharedReceiveQueue;
  private final int sendDepth;
  private final int receiveDepth;
  private final int maxSegments;
  private final int inlineBytes;

  private QueuePairOptions(Builder builder) {
    sendCompletions = builder.sendCompletions;
    receiveCompletions = builder.receiveCompletions;
    sharedReceiveQueue = builder.sharedReceiveQueue;
    sendDepth = builder.sendDepth;
    receiveDepth = builder.receiveDepth;
    maxSegments = builder.maxSegments;
    inlineBytes = builder.inlineBytes;
  }

  /** Starts options whose sends and receives both report to one completion queue. */
  public static Builder builder(CompletionQueue completions) {
    return new Builder(Objects.requireNonNull(completions, "completions"));
  }

  public CompletionQueue sendCompletions() {
    return sendCompletions;
  }

  public CompletionQueue receiveCompletions() {
    return receiveCompletions;
  }

  public Optional<SharedReceiveQueue> sharedReceiveQueue() {
    return Optional.ofNullable(sharedReceiveQueue);
  }

  public int sendDepth() {
    return sendDepth;
  }

  public int receiveDepth() {
    return receiveDepth;
  }

  /** Returns the most pieces of memory in one request; 1 unless set. */
  public int maxSegments() {
    return maxSegments;
  }

  /** Returns the longest inline request; 0 unless set. */
  public int inlineBytes() {
    return inlineBytes;
  }

  /** Collects options. The device's own limits are checked when the queue pair is created. */
  public static final class Builder {
    private final CompletionQueue sendCompletions;
    private CompletionQueue receiveCompletions;
    private @Nullable SharedReceiveQueue sharedReceiveQueue;
    private int sendDepth = DEFAULT_DEPTH;
    private int receiveDepth = DEFAULT_DEPTH;
    private int maxSegments = 1;
    private int inlineBytes;

    private Builder(CompletionQueue completions) {
      sendCompletions = completions;
      receiveCompletions = completions;
    }

    public Builder receiveCompletions(CompletionQueue completions) {
      receiveCompletions = Objects.requireNonNull(completions, "completions");
      return this;
    }

    /** Draws receives from a shared queue, whose depth and completion queue then apply. */
    public Builder sharedReceiveQueue(SharedReceiveQueue queue) {
      sharedReceiveQueue = Objects.requireNonNull(queue, "queue");
      return this;
    }

    public Builder sendDepth(int requests) {
      sendDepth = Bounds.within("sendDepth", requests, 1, RequestBatch.MAX_SIZE);
      return this;
    }

    public Builder receiveDepth(int requests) {
      receiveDepth = Bounds.within("receiveDepth", requests, 1, RequestBatch.MAX_SIZE);
      return this;
    }

    public Builder maxSegments(int segments) {
      maxSegments = Bounds.within("maxSegments", segments, 1, 255);
      return this;
    }

    public Builder inlineBytes(int bytes) {
      inlineBytes = Bounds.within("inlineBytes", bytes, 0, 65535);
      return this;
    }

    public QueuePairOptions build() {
      return new QueuePairOptions(this);
    }
  }
}
