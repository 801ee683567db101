/**
 * Channels: messages between hosts, once and in order, on any device and through its loss. Start at
 * {@link org.hotverbs.channel.Endpoint}. A failure is an {@link org.hotverbs.rdma.RdmaException}.
 */
@Export
@Version("1.2.0")
@NullMarked
package org.hotverbs.channel;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
