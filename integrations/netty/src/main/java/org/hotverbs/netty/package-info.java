/**
 * Netty over Hotverbs. Give a bootstrap {@link org.hotverbs.netty.HotverbsSocketChannel} or {@link
 * org.hotverbs.netty.HotverbsServerSocketChannel}, with any event loop group.
 */
@Export
@Version("1.1.0")
@NullMarked
package org.hotverbs.netty;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
