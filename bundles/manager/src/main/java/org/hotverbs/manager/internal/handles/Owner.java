package org.hotverbs.manager.internal.handles;

import java.lang.System.Logger.Level;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.hotverbs.rdma.RdmaException;

/** A bundle or program, and what it has opened, so that all of it can be closed when it stops. */
public final class Owner {
  private final String name;
  private final Set<AutoCloseable> opened = new LinkedHashSet<>();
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
    throw new RdmaException(
        RdmaException.Kind.CLOSED, name + " has stopped or closed its Rdma, and can open nothing");
  }

  public synchronized void forget(AutoCloseable resource) {
    opened.remove(resource);
  }

  /** Closes what is open, and refuses all that follows. */
  public void stop() {
    synchronized (this) {
      closed = true;
    }
    closeAll();
  }

  public void closeAll() {
    List<AutoCloseable> all;
    synchronized (this) {
      all = List.copyOf(opened);
    }
    all.forEach(this::closeQuietly);
  }

  private void closeQuietly(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception e) {
      System.getLogger(Owner.class.getName())
          .log(Level.WARNING, "closing a resource of " + name + " failed", e);
    }
  }
}
