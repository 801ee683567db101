package org.hotverbs.manager;

import java.time.Duration;

/**
 * A swap that succeeded.
 *
 * @param pause the longest time for which the gates stayed closed
 */
public record SwapReport(String device, DriverStatus from, DriverStatus to, Duration pause) {}
