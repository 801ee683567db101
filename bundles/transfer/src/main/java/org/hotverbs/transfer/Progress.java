package org.hotverbs.transfer;

import java.time.Duration;

/**
 * How far a transfer has come.
 *
 * @param files those that are in place at the receiver
 * @param bytes the files' bytes that the receiver has, including those that it had before
 * @param totalBytes what the sender counted at the start, or 0 if that is unknown
 * @param transferredBytes those that crossed the wire this time
 * @param skipped links and special files that the sender passed over; 0 at the receiver
 */
public record Progress(
    long files,
    long folders,
    long bytes,
    long totalBytes,
    long transferredBytes,
    long skipped,
    Duration elapsed) {}
