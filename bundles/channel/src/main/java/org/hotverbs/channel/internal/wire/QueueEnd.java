package org.hotverbs.channel.internal.wire;

/**
 * One end of a link, as its peer needs to know it.
 *
 * @param link the number that packets to this end carry
 * @param nonce what probes to this end carry, which shows that they come from the session's peer
 * @param address the queue pair's
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record QueueEnd(int link, long nonce, byte[] address) {}
