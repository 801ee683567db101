/** Figures for a service's own Micrometer registry. */
@NullMarked
package org.hotverbs.micrometer;

import org.jspecify.annotations.NullMarked;
