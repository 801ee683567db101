/** Measures the latency and bandwidth of queue pairs, channels and sockets. */
@Export(attribute = "x-friends:='org.hotverbs.shell'")
@NullMarked
package org.hotverbs.tools.bench;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
