package org.hotverbs.itest.agent;

import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.h2.tools.Server;

/** A query over JDBC, on blocking sockets. */
final class H2Program implements Program {
  @Override
  public void serve(int port) throws Exception {
    Server.createTcpServer("-tcpPort", "" + port, "-ifNotExists").start();
  }

  @Override
  public Callable<?> connect(int port) throws Exception {
    PreparedStatement twice =
        DriverManager.getConnection("jdbc:h2:tcp://" + HOST + ":" + port + "/mem:test")
            .prepareStatement("select 2 * cast(? as bigint)");
    AtomicLong next = new AtomicLong();
    return () -> {
      twice.setLong(1, next.incrementAndGet());
      try (ResultSet row = twice.executeQuery()) {
        return Program.expect(2 * next.get(), row.next() ? row.getLong(1) : "no row");
      }
    };
  }
}
