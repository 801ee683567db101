package org.hotverbs.itest;

import java.io.IOException;
import org.hotverbs.rdma.Rdma;

/** Holds a manager open until its input ends. For each byte it searches its whole class path. */
@SuppressWarnings({"SystemOut", "try"})
public final class PlainService {
  private PlainService() {}

  public static void main(String[] arguments) throws IOException {
    try (Rdma rdma = Rdma.open()) {
      System.out.println("open");
      for (int count = 1; System.in.read() >= 0; count++) {
        System.out.println("search " + count + ": " + ClassLoader.getSystemResource("absent"));
      }
    }
  }
}
