/** Either end of rdma-core's ibv_rc_pingpong. */
@Export(attribute = "x-friends:='org.hotverbs.shell'")
@NullMarked
package org.hotverbs.tools.pingpong;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
