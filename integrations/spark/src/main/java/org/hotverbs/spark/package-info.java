/**
 * Carries Apache Spark's shuffle. The classes of this package are compiled for JDK 8, so that an
 * old JDK gets a warning and not a linkage error.
 */
@NullMarked
package org.hotverbs.spark;

import org.jspecify.annotations.NullMarked;
