package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.Callable;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.function.Executable;

/** A child JVM of {@link RunningOutIT}: it goes through one shortage, and then uses everything. */
abstract class ShortageScenario {
  abstract void withNoDescriptors() throws Exception;

  abstract void withNoThreads() throws Exception;

  abstract void withNoHeap() throws Exception;

  abstract void withNoDirectMemory() throws Exception;

  abstract void useEverything() throws Exception;

  @SuppressWarnings("CatchAndPrintStackTrace") // The test reads it, and logging may be broken.
  static void runAndExit(String resource, Callable<ShortageScenario> setUp) {
    Runtime runtime = Runtime.getRuntime();
    try {
      ShortageScenario scenario = setUp.call();
      switch (resource) {
        case "descriptors" -> scenario.withNoDescriptors();
        case "threads" -> scenario.withNoThreads();
        case "heap" -> scenario.withNoHeap();
        case "direct" -> scenario.withNoDirectMemory();
        default -> throw new IllegalArgumentException(resource);
      }
      scenario.useEverything();
      System.exit(0);
    } catch (Throwable e) {
      e.printStackTrace();
    } finally {
      runtime.halt(1); // Even if there was no heap to print the failure.
    }
  }

  static void assertNames(String resource, Executable call) {
    String message = assertThrows(RdmaException.class, call).getMessage();
    assertTrue(message.contains(resource), message);
  }
}
