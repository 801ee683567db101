/** The domains of the event loops, and the connections that carry a Netty channel's bytes. */
@NullMarked
package org.hotverbs.netty.internal;

import org.jspecify.annotations.NullMarked;
