/**
 * Ordinary TCP connections whose bytes move to RDMA while they are busy, for those who integrate a
 * framework. Start at {@link org.hotverbs.channel.socket.SocketStream}.
 */
@Export
@Version("1.0.0")
@NullMarked
package org.hotverbs.channel.socket;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
