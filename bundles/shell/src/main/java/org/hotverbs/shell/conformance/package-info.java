/** Runs the conformance suite on a device of this host, and gathers the facts for its report. */
@NullMarked
package org.hotverbs.shell.conformance;

import org.jspecify.annotations.NullMarked;
