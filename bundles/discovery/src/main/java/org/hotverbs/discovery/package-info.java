/** Sysfs, uevents and OSHI in; immutable device descriptions out. */
@Export
@Version("1.1.0")
@NullMarked
package org.hotverbs.discovery;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
