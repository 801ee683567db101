package org.hotverbs.driver.hns;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/** The libraries through which HCCP, CANN's control plane, serves an NPU. */
record Cann(
    SharedLibrary ra,
    SharedLibrary acl,
    SharedLibrary runtime,
    SharedLibrary hal,
    int liteVersion) {
  /** The NPU's service limits the rate of control calls, and asks for them to be repeated. */
  private static final Duration RETRY_PATIENCE = Duration.ofSeconds(5);

  private static final long RETRY_NANOS = 1_000_000;

  static Cann load(Installation installation) {
    // libra opens these two by their bare names, which works off the search path only now.
    SharedLibrary lite = installation.lite();
    SharedLibrary hal = installation.hal();
    SharedLibrary ra = installation.ra();
    if (!ra.has("RaInit") && ra.has("ra_init")) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "this CANN is older than 8.5, and its layouts are not known: install 8.5 or later, or set "
              + Installation.CANN_SETTING
              + " to one");
    }
    SharedLibrary runtime = installation.runtime();
    return new Cann(ra, installation.acl(), runtime, hal, Lite.apiVersion(lite));
  }

  /** Identifies this copy of libra. */
  long identity() {
    return ra.addressOf("RaSendWrV2");
  }

  /** Makes a control call until the service takes it, and returns its result. */
  static int patiently(LongSupplier call) {
    long start = System.nanoTime();
    int result = (int) call.getAsLong();
    while (HccpAbi.isAgain(result) && System.nanoTime() - start < RETRY_PATIENCE.toNanos()) {
      LockSupport.parkNanos(RETRY_NANOS);
      result = (int) call.getAsLong();
    }
    return result;
  }

  /** Makes a control call of libra with up to three arguments, which must succeed. */
  void control(String function, long a, long b, long c) {
    check(function, patiently(() -> ra.function(function).call(a, b, c)));
  }

  static void check(String function, long result) {
    if ((int) result != 0) {
      throw failure(function, (int) result);
    }
  }

  static RdmaException failure(String function, int error) {
    return new RdmaException(
        RdmaException.Kind.FAILED,
        function + " failed; CANN's log in ~/ascend/log has the cause: error=" + error);
  }
}
