/** Spark applications for tests and benchmarks. They use no class of Hotverbs. */
@NullMarked
package org.hotverbs.spark.jobs;

import org.jspecify.annotations.NullMarked;
