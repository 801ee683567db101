/**
 * Channels: messages between hosts, once and in order, on TCP and on RDMA, and through the moves
 * between them. Start at {@link org.hotverbs.channel.Endpoint}. A failure is an {@link
 * org.hotverbs.rdma.RdmaException}.
 */
@Export
@Version("1.3.0")
@NullMarked
package org.hotverbs.channel;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
