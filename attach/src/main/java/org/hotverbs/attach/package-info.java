/** Finds the JVMs that run Hotverbs, and runs commands inside them. */
@NullMarked
package org.hotverbs.attach;

import org.jspecify.annotations.NullMarked;
