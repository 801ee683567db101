package org.hotverbs.spi;

import org.osgi.annotation.versioning.ProviderType;

/**
 * Takes events during {@link Session#drainEvents}, and during later {@link ControlPath} calls of
 * that session.
 */
@ProviderType
public interface EventSink {
  /** Reports that a port's state, MTU or addresses may have changed. The manager looks. */
  void portChanged(int port);

  /** Reports a queue pair that stopped with no failed completion to show for it. */
  void queuePairFailed(int queuePairNumber, String cause);

  /** Reports that the device can do no more work until it is opened again. */
  void deviceFailed(String cause);
}
