/** Checked traffic under driver swaps. */
@Export(attribute = "x-friends:='org.hotverbs.shell'")
@NullMarked
package org.hotverbs.tools.soak;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
