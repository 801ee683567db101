package org.hotverbs.manager;

import java.time.Duration;

/**
 * A swap that succeeded.
 *
 * @param pause how long the gates stayed closed
 */
public record SwapReport(String device, DriverStatus from, DriverStatus to, Duration pause) {}
