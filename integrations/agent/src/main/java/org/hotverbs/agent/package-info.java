/** The entry for {@code -javaagent}. */
@NullMarked
package org.hotverbs.agent;

import org.jspecify.annotations.NullMarked;
