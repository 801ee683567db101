package org.hotverbs.ffi;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeTest {
  private static final SharedLibrary LIBC = SharedLibrary.libc();

  @Test
  void eachCallSiteCallsItsOwnFunction() {
    assertEquals(ProcessHandle.current().pid(), LIBC.function("getpid").call());
    assertEquals(5L << 40, LIBC.function("labs").call(-5L << 40));
  }

  @Test
  void aFailedCallGivesItsErrno() {
    try (Scratch path = Scratch.of("/no/such/file")) {
      assertEquals(-Errno.ENOENT, LIBC.function("open").system(path.address(), 0, 0));
      assertEquals(-Errno.ENOENT, LIBC.function("opendir").create(path.address(), 0, 0));
    }
    RdmaException failure = Errno.failure("open", -Errno.ENOENT);
    assertEquals(RdmaException.Kind.UNAVAILABLE, failure.kind());
    assertTrue(failure.getMessage().matches("open failed: .+ \\(errno 2\\)"), failure.getMessage());
  }

  @Test
  void aMissingLibraryOrSymbolIsNamed() {
    assertTrue(
        assertThrows(RdmaException.class, () -> SharedLibrary.load("libnothing.so.9"))
            .getMessage()
            .contains("libnothing.so.9"));
    assertFalse(LIBC.has("no_such_function"));
    assertTrue(
        assertThrows(RdmaException.class, () -> LIBC.function("no_such_function"))
            .getMessage()
            .contains("no_such_function"));
  }

  @Test
  void rawAccessWorksAcrossTheEdgeOfAWindow() {
    long length = (1L << 30) + 8192;
    int privateAnonymousUnreserved = 0x4022;
    long base = LIBC.function("mmap").call(0, length, 3, privateAnonymousUnreserved, -1, 0);
    long edge = (base + 4096 + (1L << 30)) & -(1L << 30);
    try (Scratch copy = new Scratch(8)) {
      Raw.putLong(edge - 4, 0x1122334455667788L);
      assertEquals(0x11223344, Raw.getInt(edge));
      Raw.copy(edge - 4, copy.address(), 8);
      assertEquals(0x1122334455667788L, Raw.getAndAddLong(copy.address(), 1));
      assertEquals(0x1122334455667789L, Raw.getLongVolatile(copy.address()));
    } finally {
      LIBC.function("munmap").call(base, length);
    }
  }

  @Test
  void aBuffersAddressIsThatOfItsFirstByteWhateverItsPosition() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(8).put(0, "né".getBytes(StandardCharsets.UTF_8));
    long address = Raw.addressOf(buffer.position(5).asReadOnlyBuffer());
    assertEquals("né", Raw.getString(address));
    assertEquals(buffer.clear(), Raw.view(address, 8));
    assertThrows(IllegalArgumentException.class, () -> Raw.addressOf(ByteBuffer.allocate(8)));
  }

  @Test
  void holdingsReleaseNewestFirstAndOnlyOnce(@TempDir Path folder) throws IOException {
    Path outer = folder.resolve("outer");
    Path inner = Files.createDirectories(outer.resolve("inner"));
    CallSite rmdir = LIBC.function("rmdir");
    try (Scratch first = Scratch.of(outer.toString());
        Scratch second = Scratch.of(inner.toString())) {
      Holdings holdings = Holdings.create();
      holdings.hold(rmdir, first.address());
      holdings.hold(rmdir, second.address());
      assertSame(holdings, Holdings.find(holdings.id()));
      holdings.close();
      assertFalse(Files.exists(outer));

      Files.createDirectory(outer);
      holdings.close();
      holdings.release(rmdir, first.address());
      assertTrue(Files.exists(outer));
      assertThrows(RdmaException.class, () -> Holdings.find(holdings.id()));
    }
  }

  @Test
  void thePollerWakesOnReadableAndEndsWithItsLastWatch() throws InterruptedException {
    try (Holdings holdings = Holdings.create()) {
      int descriptor = holdings.holdDescriptor(LIBC.function("eventfd").system(0, 0, 0));
      holdings.watch(descriptor);
      CountDownLatch woken = new CountDownLatch(1);
      Poller.whenReadable(descriptor, woken::countDown);
      assertEquals(1, woken.getCount());
      LIBC.function("eventfd_write").call(descriptor, 1);
      assertTrue(woken.await(30, TimeUnit.SECONDS));
    }
    await()
        .until(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(thread -> thread.getName().equals("hotverbs-poller")));
  }
}
