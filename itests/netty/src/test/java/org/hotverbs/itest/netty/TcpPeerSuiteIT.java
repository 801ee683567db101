package org.hotverbs.itest.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.SocketChannelEOFTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputByPeerTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputBySelfTest;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Netty's socket tests whose other end is plain TCP. {@code ServerSocketSuspendTest} is left out,
 * as Netty has disabled its only test.
 */
@ExtendWith(Isolated.class)
class TcpPeerSuiteIT {
  @Nested
  class ChannelEOF extends SocketChannelEOFTest {

    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return Bootstraps.clientsOfTcp();
    }
  }

  @Nested
  class ChannelNotYetConnected extends SocketChannelNotYetConnectedTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return Bootstraps.clientsOfTcp();
    }
  }

  @Nested
  class ShutdownOutputBySelf extends SocketShutdownOutputBySelfTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return Bootstraps.clientsOfTcp();
    }
  }

  @Nested
  class ShutdownOutputByPeer extends SocketShutdownOutputByPeerTest {
    @Override
    protected List<BootstrapFactory<ServerBootstrap>> newFactories() {
      return Bootstraps.serversOfTcp();
    }
  }
}
