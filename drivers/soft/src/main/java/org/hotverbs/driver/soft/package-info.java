/**
 * The software device. Each of its packages uses only those before it:
 *
 * <ol>
 *   <li>{@code state}: the layouts of a device's state, all of which is off the heap
 *   <li>{@code packet}: RoCE's format
 *   <li>{@code udp}: the socket
 *   <li>{@code shm}: the rings between two devices of one host
 *   <li>{@code roce}: the reliable protocol and its queues, with no thread or clock
 *   <li>{@code engine}: which thread runs that, and when
 * </ol>
 */
@NullMarked
package org.hotverbs.driver.soft;

import org.jspecify.annotations.NullMarked;
