package org.hotverbs.channel;

import java.nio.channels.ByteChannel;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A {@link Channel} as a stream of bytes, in which the bounds of messages mean nothing. {@link
 * java.nio.channels.Channels} makes input and output streams of one that blocks. One thread may
 * read while another writes.
 *
 * <p>A read returns -1 at {@link Channel#END}. Failures are {@link java.io.IOException}s whose
 * cause is the channel's own. A timeout is a {@link java.net.SocketTimeoutException}, and an
 * interrupt an {@link java.io.InterruptedIOException}. Both leave the stream usable, and their
 * {@code bytesTransferred} says how much of a write was sent. Closing the stream closes the
 * channel.
 */
@ProviderType
public interface ChannelStream extends ByteChannel, ScatteringByteChannel, GatheringByteChannel {}
