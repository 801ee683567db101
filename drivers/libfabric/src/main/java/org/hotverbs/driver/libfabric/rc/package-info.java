/** Reliable connections over one endpoint's messages. All of it runs under the session's lock. */
@NullMarked
package org.hotverbs.driver.libfabric.rc;

import org.jspecify.annotations.NullMarked;
