/**
 * Sessions on the system's libibverbs, for drivers. Start at {@link org.hotverbs.ibverbs.Ibverbs}.
 */
@Export
@Version("1.0.0")
@NullMarked
package org.hotverbs.ibverbs;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
