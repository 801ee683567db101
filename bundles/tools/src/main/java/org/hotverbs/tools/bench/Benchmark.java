package org.hotverbs.tools.bench;

import java.io.IOException;
import java.net.Socket;
import java.util.Optional;
import org.hotverbs.rdma.device.GidAddress;

/** A test that runs as the client, as the server, or as both. */
public interface Benchmark {
  /** Returns the address that this end sends from, unless the device is not RoCE or InfiniBand. */
  Optional<GidAddress> gid();

  Result runBothEnds(Schedule schedule) throws IOException, InterruptedException;

  Result runClient(Socket server, Schedule schedule) throws IOException, InterruptedException;

  /** Serves until the client is done, and returns its result. */
  Result runServer(Socket client) throws IOException, InterruptedException;
}
