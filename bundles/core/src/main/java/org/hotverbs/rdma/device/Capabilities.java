package org.hotverbs.rdma.device;

import java.util.Set;

/**
 * What a device can do with its current driver.
 *
 * @param apiVersion of the library under the driver: major × 65536 + minor × 256 + patch
 * @param maxQueueDepth requests in one send, receive or shared receive queue
 * @param maxCompletions entries in one completion queue
 * @param maxSegments pieces of local memory in one request
 * @param maxInlineBytes the most that a queue pair can be made to send inline; 0 for none
 * @param maxMessageBytes the length of one request
 * @param maxReadDepth reads and atomics under way at once on one queue pair
 * @param maxSendBytes the length of one send, which some devices limit further
 */
public record Capabilities(
    int apiVersion,
    Set<Feature> features,
    int maxQueueDepth,
    int maxCompletions,
    int maxSegments,
    int maxInlineBytes,
    long maxMessageBytes,
    int maxReadDepth,
    long maxSendBytes) {
  /** Describes a device whose sends may be as long as its writes. */
  public Capabilities(
      int apiVersion,
      Set<Feature> features,
      int maxQueueDepth,
      int maxCompletions,
      int maxSegments,
      int maxInlineBytes,
      long maxMessageBytes,
      int maxReadDepth) {
    this(
        apiVersion,
        features,
        maxQueueDepth,
        maxCompletions,
        maxSegments,
        maxInlineBytes,
        maxMessageBytes,
        maxReadDepth,
        maxMessageBytes);
  }

  public Capabilities {
    features = Set.copyOf(features);
  }

  public boolean has(Feature feature) {
    return features.contains(feature);
  }
}
