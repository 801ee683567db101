/**
 * What a driver implements. Start at {@link org.hotverbs.spi.Driver}. Applications need none of it.
 */
@Export
@Version("1.2.0")
@NullMarked
package org.hotverbs.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
