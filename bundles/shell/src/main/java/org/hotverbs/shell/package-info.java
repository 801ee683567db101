/**
 * The commands. The package is exported for the bundles of the same release only, and is no API.
 */
@Export(attribute = "x-friends:='org.hotverbs.daemon,org.hotverbs.settings'")
@NullMarked
package org.hotverbs.shell;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
