/**
 * The software device. {@link org.hotverbs.driver.soft.Transport} is the protocol, {@link
 * org.hotverbs.driver.soft.Engine} decides which thread runs it, and {@link
 * org.hotverbs.driver.soft.Root} leads to its state, all of which is off the heap.
 */
@NullMarked
package org.hotverbs.driver.soft;

import org.jspecify.annotations.NullMarked;
