/** The limits that the host sets a process. */
@Export(attribute = "x-friends:='org.hotverbs.shell'")
@NullMarked
package org.hotverbs.tools.host;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
