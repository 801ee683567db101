/** What is particular to URMA devices. Start at {@link org.hotverbs.rdma.urma.UrmaContext}. */
@Export
@Version("1.0.0")
@NullMarked
package org.hotverbs.rdma.urma;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
