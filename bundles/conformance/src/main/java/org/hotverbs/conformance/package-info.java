/**
 * The tests that every driver must pass: extend {@link org.hotverbs.conformance.DriverConformance}.
 */
@Export
@Version("1.1.0")
@NullMarked
package org.hotverbs.conformance;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
