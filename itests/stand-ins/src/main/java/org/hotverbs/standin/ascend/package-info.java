/** An Ascend NPU for tests: rdma_lite, what lies under it, and a control plane. */
@Export
@Version("1.1.0")
@NullMarked
package org.hotverbs.standin.ascend;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
