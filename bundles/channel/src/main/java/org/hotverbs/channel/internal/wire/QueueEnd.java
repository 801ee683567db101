package org.hotverbs.channel.internal.wire;

/**
 * One end of a link, as its peer needs to know it.
 *
 * @param link the number that packets to this end carry
 * @param nonce what probes to this end carry, which shows that they come from the session's peer
 * @param address that of the queue pair for packets
 * @param bulkAddress that of the one for bulk; empty on a sealed link
 * @param maxBulkBytes the longest send that its device takes there
 * @param key what packets to this end are sealed with; empty if they are not
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record QueueEnd(
    int link, long nonce, byte[] address, byte[] bulkAddress, int maxBulkBytes, byte[] key) {}
