package org.hotverbs.channel;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The suites of what a channel offers, on TCP alone. By themselves they run on shared memory. */
@Tag("slow")
class OnTcpTest {
  @Nested
  class Messages extends MessagesTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class Streams extends StreamTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class Futures extends FuturesTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class EventLoop extends EventLoopTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class SharedReceive extends SharedReceiveTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class Windows extends WindowsTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class Waiting extends WaitingTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class AbortAsync extends AbortAsyncTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class Budget extends BudgetTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class ChannelAllocation extends ChannelAllocationTest {
    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class ConnectRequest extends ConnectRequestTest {
    @Override
    String upgrade() {
      return "never";
    }
  }
}
