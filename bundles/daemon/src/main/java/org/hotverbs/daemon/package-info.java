/** Runs commands for the launcher, and for clients on a private socket. */
@NullMarked
package org.hotverbs.daemon;

import org.jspecify.annotations.NullMarked;
