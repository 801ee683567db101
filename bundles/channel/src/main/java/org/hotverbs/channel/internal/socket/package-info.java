/** Moves the bytes of a TCP connection to a channel, and back. */
@NullMarked
package org.hotverbs.channel.internal.socket;

import org.jspecify.annotations.NullMarked;
