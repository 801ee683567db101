/** The distribution's folders of settings and of deployed bundles. */
@NullMarked
package org.hotverbs.settings;

import org.jspecify.annotations.NullMarked;
