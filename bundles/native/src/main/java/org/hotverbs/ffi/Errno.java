package org.hotverbs.ffi;

import java.io.IOException;
import org.hotverbs.rdma.RdmaException;

/** Linux's error numbers, and the one place that turns them into exceptions. */
public final class Errno {
  public static final int EPERM = 1;
  public static final int ENOENT = 2;
  public static final int EINTR = 4;
  public static final int EIO = 5;
  public static final int EAGAIN = 11;
  public static final int ENOMEM = 12;
  public static final int EACCES = 13;
  public static final int ENODEV = 19;
  public static final int EINVAL = 22;
  public static final int ENFILE = 23;
  public static final int EMFILE = 24;
  public static final int ENOSPC = 28;
  public static final int ENOSYS = 38;
  public static final int EOPNOTSUPP = 95;
  public static final int ETIMEDOUT = 110;

  private static final CallSite STRERROR = SharedLibrary.libc().function("strerror");

  private Errno() {}

  /** Returns the system's words for an error number of either sign. */
  public static String describe(int errno) {
    int number = Math.abs(errno);
    return Raw.getString(STRERROR.call(number)) + " (errno " + number + ")";
  }

  /** Returns an exception that names the call that failed, for an error number of either sign. */
  public static RdmaException failure(String call, int errno) {
    return new RdmaException(kindOf(errno), call + " failed: " + describe(errno));
  }

  /** As {@link #failure(String, int)}, followed by what the user can do about it. */
  public static RdmaException failure(String call, int errno, String advice) {
    return new RdmaException(kindOf(errno), call + " failed: " + describe(errno) + "; " + advice);
  }

  /** Returns the result of {@link CallSite#system}, or throws if it is an error. */
  public static int check(String call, int result) {
    if (result < 0) {
      throw failure(call, result);
    }
    return result;
  }

  /** Returns the result of {@link CallSite#create}, or throws if it is an error. */
  public static long checkPointer(String call, long result) {
    if (result < 0) {
      throw failure(call, (int) result);
    }
    return result;
  }

  /**
   * Throws if one of the JDK's calls failed for lack of descriptors or memory, so that its caller
   * does not take that for an answer. The JDK gives errno only as the system's words for it.
   */
  public static void throwIfExhausted(String call, IOException failure) {
    String message = String.valueOf(failure.getMessage());
    // ENFILE first: in English, its words start with those of EMFILE.
    for (int errno : new int[] {ENFILE, EMFILE, ENOMEM}) {
      if (message.contains(Raw.getString(STRERROR.call(errno)))) {
        throw failure(call, errno);
      }
    }
  }

  private static RdmaException.Kind kindOf(int errno) {
    return switch (Math.abs(errno)) {
      case ENOMEM, ENFILE, EMFILE, ENOSPC -> RdmaException.Kind.EXHAUSTED;
      case EPERM, EACCES, ENOENT, ENODEV -> RdmaException.Kind.UNAVAILABLE;
      case ENOSYS, EOPNOTSUPP -> RdmaException.Kind.UNSUPPORTED;
      case ETIMEDOUT -> RdmaException.Kind.TIMEOUT;
      default -> RdmaException.Kind.FAILED;
    };
  }
}
