/**
 * Sends files and folders to a receiver, over a channel. Start at {@link
 * org.hotverbs.transfer.Sender} and {@link org.hotverbs.transfer.Receiver}. Messages can quote a
 * peer's text: escape them for a terminal.
 */
@Export
@Version("1.2.0")
@NullMarked
package org.hotverbs.transfer;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
