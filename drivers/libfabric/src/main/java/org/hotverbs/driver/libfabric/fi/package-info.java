/** The binding to libfabric. */
@NullMarked
package org.hotverbs.driver.libfabric.fi;

import org.jspecify.annotations.NullMarked;
