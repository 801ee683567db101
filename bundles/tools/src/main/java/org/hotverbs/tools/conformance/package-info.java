/** Runs the conformance suite on a device of this host, and gathers the facts for its report. */
@Export(attribute = "x-friends:='org.hotverbs.shell'")
@NullMarked
package org.hotverbs.tools.conformance;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
