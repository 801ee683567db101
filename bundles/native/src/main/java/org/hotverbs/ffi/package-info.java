/**
 * Native calls and memory for drivers, on 64-bit little-endian Linux. What is made here outlives
 * the driver that asked for it and refers to none of its classes. Nothing here checks an address.
 */
@Export
@Version("1.1.0")
@NullMarked
package org.hotverbs.ffi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
