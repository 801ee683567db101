/** A liburma that moves bytes within one process, and aborts on misuse. */
@Export
@Version("1.0.0")
@NullMarked
package org.hotverbs.standin.urma;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
