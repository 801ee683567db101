package org.hotverbs.spi;

import java.util.OptionalLong;

/**
 * A queue pair's options, with the driver's handles in place of the application's.
 *
 * @param sharedReceiveQueue if present, the queue pair has no receive queue of its own
 */
public record QueuePairSpec(
    long sendCompletionQueue,
    long receiveCompletionQueue,
    OptionalLong sharedReceiveQueue,
    int sendDepth,
    int receiveDepth,
    int maxSegments,
    int inlineBytes) {}
