/** Shows a device manager to Prometheus and to the Flight Recorder. */
@Export
@Version("1.0.0")
@NullMarked
package org.hotverbs.metrics;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
