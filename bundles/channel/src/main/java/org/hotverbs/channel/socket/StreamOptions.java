package org.hotverbs.channel.socket;

import java.util.List;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;

/**
 * How a stream behaves.
 *
 * @param fabric when it moves, and how it uses the network; the rest is the operator's
 * @param devices the only devices to move to, best first; all if it is empty
 * @param demandsPeer whether the peer must show that it is Hotverbs before any byte is delivered
 * @param demandsRdma whether a connect fails unless the stream has moved
 * @param secret what both ends must know. It demands the peer too
 * @param encryption whether a secret also means that the bytes are encrypted
 * @param connectMillis how long a peer that is demanded may be silent at the start
 * @param greetingMillis how long the peer has to show that it is Hotverbs, when it is asked on the
 *     side or has begun to send
 * @param silenceMillis how long the peer may be silent before the stream goes back to TCP
 * @param creditBytes how far the peer may write ahead of this end's reads after a move
 * @param warmUpMillis how much work a process may spend on compiling the code for a move, before
 *     its first that is not demanded
 */
public record StreamOptions(
    FabricOptions fabric,
    List<String> devices,
    boolean demandsPeer,
    boolean demandsRdma,
    @Nullable String secret,
    boolean encryption,
    int connectMillis,
    int greetingMillis,
    int silenceMillis,
    int creditBytes,
    int warmUpMillis) {
  public StreamOptions {
    devices = List.copyOf(devices);
    demandsPeer |= secret != null;
    if (secret != null && secret.isEmpty()) {
      throw new IllegalArgumentException("the secret is empty: give some text, or set none");
    }
  }

  /** Returns the options of a stream that talks to any peer. */
  public static StreamOptions of(FabricOptions fabric) {
    return new StreamOptions(
        fabric, List.of(), false, false, null, true, 30_000, 2_000, 30_000, 256 << 10, 15_000);
  }

  public StreamOptions withWarmUp(int millis) {
    return new StreamOptions(
        fabric,
        devices,
        demandsPeer,
        demandsRdma,
        secret,
        encryption,
        connectMillis,
        greetingMillis,
        silenceMillis,
        creditBytes,
        millis);
  }

  /** Returns whether the stream's bytes are encrypted. */
  public boolean encrypted() {
    return secret != null && encryption;
  }

  /** Leaves the secret out. */
  @Override
  public String toString() {
    return "StreamOptions[devices=" + devices + ", demandsPeer=" + demandsPeer + "]";
  }
}
