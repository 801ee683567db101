package org.hotverbs.channel;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/**
 * The suites of what a channel offers, with a secret: sealed on shared memory, and in TLS on TCP.
 */
@Tag("slow")
class EncryptedTest {
  @Nested
  class SealedMessages extends MessagesTest {
    @Override
    boolean encrypts() {
      return true;
    }
  }

  @Nested
  class SealedStream extends StreamTest {
    @Override
    boolean encrypts() {
      return true;
    }
  }

  @Nested
  class SealedSharedReceive extends SharedReceiveTest {
    @Override
    boolean encrypts() {
      return true;
    }
  }

  @Nested
  class SealedWindows extends WindowsTest {
    @Override
    boolean encrypts() {
      return true;
    }
  }

  @Nested
  class SealedFailover extends FailoverTest {
    @Override
    boolean encrypts() {
      return true;
    }
  }

  @Nested
  class MessagesInTls extends MessagesTest {
    @Override
    boolean encrypts() {
      return true;
    }

    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class SharedReceiveInTls extends SharedReceiveTest {
    @Override
    boolean encrypts() {
      return true;
    }

    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class WindowsInTls extends WindowsTest {
    @Override
    boolean encrypts() {
      return true;
    }

    @Override
    String upgrade() {
      return "never";
    }
  }

  @Nested
  class ConnectRequestInTls extends ConnectRequestTest {
    @Override
    boolean encrypts() {
      return true;
    }

    @Override
    String upgrade() {
      return "never";
    }
  }
}
