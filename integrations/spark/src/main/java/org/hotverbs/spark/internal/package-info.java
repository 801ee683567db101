@NullMarked
package org.hotverbs.spark.internal;

import org.jspecify.annotations.NullMarked;
