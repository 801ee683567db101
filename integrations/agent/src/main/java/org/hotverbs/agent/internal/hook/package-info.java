/** Rewrites the JDK's socket classes, so that some of their calls come to the agent. */
@NullMarked
package org.hotverbs.agent.internal.hook;

import org.jspecify.annotations.NullMarked;
