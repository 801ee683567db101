/** Runs the suite outside a build, for the {@code conformance} command and the AArch64 tier. */
@NullMarked
package org.hotverbs.conformance.runner;

import org.jspecify.annotations.NullMarked;
