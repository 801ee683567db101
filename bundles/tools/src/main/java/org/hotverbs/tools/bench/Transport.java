package org.hotverbs.tools.bench;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Makes one end of one connection for a {@link MessagePlan}, and closes it. */
interface Transport extends Closeable {
  /** Listens on a free TCP port, and returns it. */
  int listen(InetAddress address) throws IOException;

  Messenger accept() throws IOException, InterruptedException;

  Messenger connect(InetSocketAddress server) throws IOException, InterruptedException;
}
