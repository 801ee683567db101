/** The stand-in for an EFA device. */
@Export
@Version("1.0.0")
@NullMarked
package org.hotverbs.standin.efa;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
