/** The driver for EFA and the other fabrics that libfabric reaches. */
@NullMarked
package org.hotverbs.driver.libfabric;

import org.jspecify.annotations.NullMarked;
