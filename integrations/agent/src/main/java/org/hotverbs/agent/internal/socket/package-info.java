/** The program's listed sockets, and how its threads and selectors wait for them. */
@NullMarked
package org.hotverbs.agent.internal.socket;

import org.jspecify.annotations.NullMarked;
