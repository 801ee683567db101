/** What the stand-ins share. */
@Export
@Version("1.1.0")
@NullMarked
package org.hotverbs.standin;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
