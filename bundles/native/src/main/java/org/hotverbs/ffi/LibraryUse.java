package org.hotverbs.ffi;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * One use of a library that is started and stopped for the whole process and does not count its
 * users. The count is kept in a system property, the one place that all class loaders share, so it
 * outlasts even this bundle. Give a use to {@link Holdings#keep}. Thread-safe.
 */
public final class LibraryUse implements AutoCloseable {
  private static final String PREFIX = "org.hotverbs.ffi.users.";
  private static final String SEPARATOR = "\n";
  // Stands for whoever started the library before us, and never leaves.
  private static final String STRANGER = "?";

  private final String key;
  private final String user;
  private final CallSite stop;
  private boolean closed;

  private LibraryUse(String key, String user, CallSite stop) {
    this.key = key;
    this.user = user;
    this.stop = stop;
  }

  /**
   * Counts a user, and starts the library for the first.
   *
   * @param stopFunction the address of the function that the last user calls, which tells libraries
   *     apart
   * @param user one line of text, for {@link #withOthers}
   * @param start returns false if somebody else had started the library, which is then never
   *     stopped
   */
  public static LibraryUse begin(long stopFunction, String user, BooleanSupplier start) {
    LibraryUse use =
        new LibraryUse(
            (PREFIX + Long.toHexString(stopFunction)).intern(),
            user.replace(SEPARATOR, " "),
            CallSite.at(stopFunction));
    synchronized (use.key) {
      List<String> users = use.users();
      if (users.isEmpty() && !start.getAsBoolean()) {
        users.add(STRANGER);
      }
      users.add(use.user);
      System.setProperty(use.key, String.join(SEPARATOR, users));
    }
    return use;
  }

  /** Runs a task on the names of the other users, while none comes or goes. */
  public <T> T withOthers(Function<List<String>, T> task) {
    synchronized (key) {
      List<String> others = users();
      others.remove(user);
      others.remove(STRANGER);
      return task.apply(others);
    }
  }

  @Override
  public void close() {
    synchronized (key) {
      if (closed) {
        return;
      }
      closed = true;
      List<String> users = users();
      if (users.remove(user) && users.isEmpty()) {
        System.clearProperty(key);
        stop.call();
      } else if (!users.isEmpty()) {
        System.setProperty(key, String.join(SEPARATOR, users));
      }
    }
  }

  private List<String> users() {
    String all = System.getProperty(key);
    return new ArrayList<>(all == null ? List.of() : List.of(all.split(SEPARATOR, -1)));
  }
}
