package org.hotverbs.ibverbs;

/** How many reads and atomics one end of a connection may have under way, and serves at once. */
record ReadDepths(int started, int served) {}
