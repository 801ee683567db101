/**
 * What passes from one copy of the driver to the next. It lies in native memory, each field a word,
 * and a change needs a new version of the snapshot.
 */
@NullMarked
package org.hotverbs.driver.libfabric.state;

import org.jspecify.annotations.NullMarked;
