package org.hotverbs.manager.internal.concurrent;

import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.util.Set;

/**
 * Has {@link Thread#interrupt} run a task while the thread is in a native call. The JDK offers that
 * only to selectors, so this poses as one.
 */
final class InterruptHook extends AbstractSelector {
  private final Runnable task;

  InterruptHook(Runnable task) {
    super(null);
    this.task = task;
  }

  /** Hooks the calling thread. If it has been interrupted already, the task runs now. */
  void install() {
    begin();
  }

  void remove() {
    end();
  }

  @Override
  public Selector wakeup() {
    task.run();
    return this;
  }

  @Override
  protected void implCloseSelector() {}

  @Override
  protected SelectionKey register(AbstractSelectableChannel channel, int ops, Object attachment) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Set<SelectionKey> keys() {
    throw new UnsupportedOperationException();
  }

  @Override
  public Set<SelectionKey> selectedKeys() {
    throw new UnsupportedOperationException();
  }

  @Override
  public int selectNow() {
    throw new UnsupportedOperationException();
  }

  @Override
  public int select(long timeout) {
    throw new UnsupportedOperationException();
  }

  @Override
  public int select() {
    throw new UnsupportedOperationException();
  }
}
