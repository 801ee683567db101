package org.hotverbs.manager.internal.handles;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Subscription;

/** A bundle or program, and what it has opened, so that all of it can be closed when it stops. */
public final class Owner {
  private final String name;
  private final Set<AutoCloseable> opened = new LinkedHashSet<>();
  private final Set<ClosingTask> closingTasks = new LinkedHashSet<>();
  private boolean stopping;
  private boolean closed;

  public Owner(String name) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  /** Takes charge of something; if the owner has stopped, closes it and throws. */
  public void adopt(AutoCloseable resource) {
    synchronized (this) {
      if (!closed) {
        opened.add(resource);
        return;
      }
    }
    closeQuietly(resource);
    throw stopped();
  }

  /** Has a task run before anything is closed; throws if the owner has begun to stop. */
  public synchronized Subscription whenClosed(Runnable task) {
    if (stopping) {
      throw stopped();
    }
    ClosingTask added = new ClosingTask(task);
    closingTasks.add(added);
    return added;
  }

  /** Runs the closing tasks and refuses new ones, but closes nothing yet. */
  public void prepareToStop() {
    synchronized (this) {
      stopping = true;
    }
    runClosingTasks();
  }

  public synchronized void forget(AutoCloseable resource) {
    opened.remove(resource);
  }

  /** Closes what is open, and refuses all that follows. */
  public void stop() {
    prepareToStop();
    synchronized (this) {
      closed = true;
    }
    closeAll();
  }

  public void closeAll() {
    runClosingTasks();
    List<AutoCloseable> all;
    synchronized (this) {
      all = List.copyOf(opened);
    }
    all.forEach(this::closeQuietly);
  }

  private void runClosingTasks() {
    List<ClosingTask> all;
    synchronized (this) {
      all = new ArrayList<>(closingTasks);
    }
    Collections.reverse(all);
    for (ClosingTask each : all) {
      if (each.take()) {
        closeQuietly(each.task::run);
      }
    }
  }

  private RdmaException stopped() {
    return new RdmaException(
        RdmaException.Kind.CLOSED, name + " has stopped or closed its Rdma, and can open nothing");
  }

  private void closeQuietly(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception | Error e) {
      System.getLogger(Owner.class.getName())
          .log(Level.WARNING, "closing a resource of " + name + " failed", e);
    }
  }

  private final class ClosingTask implements Subscription {
    private final Runnable task;

    ClosingTask(Runnable task) {
      this.task = task;
    }

    /** Returns true to the one caller that runs or cancels the task. */
    boolean take() {
      synchronized (Owner.this) {
        return closingTasks.remove(this);
      }
    }

    @Override
    public void close() {
      take();
    }
  }
}
