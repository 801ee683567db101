/**
 * What operators do: list, add, bind and swap. Start at {@link org.hotverbs.manager.DeviceManager}.
 */
@Export
@Version("1.2.0")
@NullMarked
package org.hotverbs.manager;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
