/** Connecting queue pairs by IP address and port, through RDMA CM, as services written in C do. */
@Export
@Version("1.0.0")
@NullMarked
package org.hotverbs.rdma.cm;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
