package org.hotverbs.grpc;

import java.lang.System.Logger.Level;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Whether the program's {@code grpc-netty} can carry Hotverbs. It calls the internals of {@code
 * grpc-core}, so the two must be of one release.
 */
final class NettyFit {
  private static final int OLDEST_MINOR = 60;
  private static final Pattern RELEASE = Pattern.compile("1\\.(\\d{1,4})\\..*");

  /**
   * Looked at when something is first listed, so that other programs load nothing and hear nothing.
   */
  private static final class Verdict {
    static final boolean FITS = judge();
  }

  private NettyFit() {}

  static boolean fits() {
    return Verdict.FITS;
  }

  /** Returns what to change, or null. A fat jar tells no releases, and they are taken to fit. */
  static @Nullable String misfit(@Nullable String netty, @Nullable String core) {
    int nettyMinor = minor(netty);
    int coreMinor = minor(core);
    if (nettyMinor >= 0 && coreMinor >= 0 && nettyMinor != coreMinor) {
      return "grpc-netty is "
          + netty
          + " and grpc-core is "
          + core
          + "; give them one release, as grpc-bom does";
    }
    return nettyMinor >= 0 && nettyMinor < OLDEST_MINOR
        ? "gRPC is " + netty + "; use 1." + OLDEST_MINOR + " or later"
        : null;
  }

  private static boolean judge() {
    String core = null;
    String misfit;
    try {
      core = release("io.grpc.internal.GrpcUtil");
      misfit = misfit(release("io.grpc.netty.NettyChannelBuilder"), core);
    } catch (ClassNotFoundException e) {
      misfit =
          "the program has no io.grpc:grpc-netty; add that, in the release of its grpc-core"
              + (core == null ? "" : ", " + core);
    }
    if (misfit != null) {
      System.getLogger("org.hotverbs.grpc")
          .log(Level.WARNING, "gRPC stays on TCP, since " + misfit);
    }
    return misfit == null;
  }

  private static @Nullable String release(String className) throws ClassNotFoundException {
    return Class.forName(className, false, NettyFit.class.getClassLoader())
        .getPackage()
        .getImplementationVersion();
  }

  private static int minor(@Nullable String release) {
    Matcher parts = RELEASE.matcher(String.valueOf(release));
    return parts.matches() ? Integer.parseInt(parts.group(1)) : -1;
  }
}
