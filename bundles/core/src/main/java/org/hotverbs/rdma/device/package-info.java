/** Immutable descriptions of devices: what they are, and what they can do. */
@Export
@Version("1.2.0")
@NullMarked
package org.hotverbs.rdma.device;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
