/**
 * The rdma-lite ops service. Start at {@link org.hotverbs.rdma.Rdma}.
 *
 * <p>Every handle may be used from any thread, may be closed twice and in any order, and stays
 * valid while its device's driver is replaced. Batches belong to one thread at a time. A wrong
 * argument is an {@link java.lang.IllegalArgumentException}, and a null one a {@link
 * java.lang.NullPointerException}; every other failure is an {@link
 * org.hotverbs.rdma.RdmaException}.
 */
@Export
@Version("1.2.0")
@NullMarked
package org.hotverbs.rdma;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
