package org.hotverbs.itest.agent;

import java.util.concurrent.Callable;

/** A published program, through its own API. It knows nothing of Hotverbs. */
interface Program {
  String HOST = "127.0.0.1";

  /** Returns once the port is served. */
  void serve(int port) throws Exception;

  /** Opens a connection, and returns one operation on it, which checks its answer. */
  Callable<?> connect(int port) throws Exception;

  static boolean expect(Object wanted, Object found) {
    if (!wanted.equals(found)) {
      throw new IllegalStateException("expected " + wanted + ", and got " + found);
    }
    return true;
  }
}
