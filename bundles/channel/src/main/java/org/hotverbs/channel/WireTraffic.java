package org.hotverbs.channel;

/**
 * The application's bytes that all channels and streams of a process have carried on one wire.
 *
 * @param wire as {@link ChannelStatus#wire()}
 */
public record WireTraffic(String wire, long sentBytes, long receivedBytes) {}
