package org.hotverbs.channel.internal.loop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.SocketException;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;

class FailuresTest {
  @Test
  void aLackOfDescriptorsIsKnownInAnyLanguage() {
    RdmaException failure =
        Failures.of("cannot open a socket", new SocketException("Zu viele offene Dateien"));
    assertEquals(RdmaException.Kind.EXHAUSTED, failure.kind());
    assertEquals(
        "cannot open a socket: Zu viele offene Dateien; raise ulimit -n", failure.getMessage());
  }
}
