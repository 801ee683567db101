/**
 * What is particular to Ascend NPUs: their extra writes, and a control plane of the application's.
 */
@Export
@Version("1.2.0")
@NullMarked
package org.hotverbs.rdma.ascend;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
