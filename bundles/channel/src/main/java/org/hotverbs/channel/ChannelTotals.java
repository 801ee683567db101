package org.hotverbs.channel;

/**
 * Counts of all channels of a process.
 *
 * @param open channels that are connected or resuming
 * @param failovers how often a channel has lost a link or its TCP connection, and carried on
 * @param failures channels that were connected and have failed
 */
public record ChannelTotals(long open, long failovers, long failures) {}
