package org.hotverbs.rdma.ascend;

/**
 * An NPU's physical id, and the fields of rdma_lite's {@code dev_cap_info}.
 *
 * @param pageBytes 4096 to map each ring by itself, or 2 MiB to map one pool for each queue pair
 */
public record NpuLayout(
    int physicalId,
    int queuePairs,
    int ports,
    int tableShift,
    int tableMask,
    int maxQueueDepth,
    int maxSegments,
    int pageBytes) {}
