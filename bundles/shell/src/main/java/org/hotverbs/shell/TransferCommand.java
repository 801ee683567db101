package org.hotverbs.shell;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.hotverbs.manager.Addresses;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.TransferOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code send} and {@code receive} share. */
abstract class TransferCommand extends RdmaCommand {
  static final String TOKEN_VARIABLE = "HOTVERBS_TOKEN";

  @Option(
      names = "--token",
      paramLabel = "T",
      description =
          "The text that both sides must know. Default: "
              + TOKEN_VARIABLE
              + ", which other users cannot see; without that, a receiver makes one.")
  @Nullable String token;

  @Option(
      names = "--no-encryption",
      description =
          "Prove the token, and then send in the clear: for a trusted fabric. Both sides must give it.")
  boolean noEncryption;

  @Option(
      names = "--plain",
      description =
          "Speak the bare pp protocol over RDMA CM, with no token, encryption, names, checksum or resume.")
  boolean plain;

  @Option(
      names = {"-d", "--device"},
      paramLabel = "DEV",
      description = "The device. Default: any that reaches the peer.")
  @Nullable String device;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long the peer may be silent. Default: 10.")
  int timeoutSeconds = 10;

  @Mixin FabricFlags fabric = new FabricFlags();

  /** Starts the options; {@code otherwise} supplies a token if one is needed and none was given. */
  final TransferOptions.Builder options(Supplier<String> otherwise) {
    if (plain && token != null) {
      throw new IllegalArgumentException(
          "the plain protocol has no token: leave out --plain or --token");
    }
    TransferOptions.Builder options =
        plain
            ? TransferOptions.plain()
            : TransferOptions.withToken(
                Optional.ofNullable(token)
                    .or(() -> Optional.ofNullable(System.getenv(TOKEN_VARIABLE)))
                    .orElseGet(otherwise));
    Optional.ofNullable(device).ifPresent(options::device);
    return options
        .encryption(!noEncryption)
        .fabric(fabric.options())
        .timeout(Duration.ofSeconds(within("--timeout", timeoutSeconds, 1, 3600)));
  }

  static InetSocketAddress address(String text) {
    return Addresses.resolve(unresolved(text));
  }

  static InetSocketAddress unresolved(String text) {
    InetSocketAddress address = Addresses.parse(text, 0);
    if (!address.equals(Addresses.parse(text, 1))) {
      throw new IllegalArgumentException("'" + text + "' has no port: write it as HOST:PORT");
    }
    return address;
  }

  static Map<String, Object> document(Progress done) {
    Map<String, Object> document = new LinkedHashMap<>();
    document.put("files", done.files());
    document.put("folders", done.folders());
    document.put("bytes", done.bytes());
    document.put("transferredBytes", done.transferredBytes());
    document.put("skipped", done.skipped());
    document.put("seconds", done.elapsed().toMillis() / 1000.0);
    document.put("megabytesPerSecond", Math.round(rate(done) / (1 << 20) * 10) / 10.0);
    return document;
  }

  static String summary(String verb, Progress done) {
    long kept = done.bytes() - done.transferredBytes();
    return String.format(
        Locale.ROOT,
        "%s %s%s, %s in %.1f s (%s/s)%s%s",
        verb,
        count(done.files(), "file"),
        done.folders() == 0 ? "" : " in " + count(done.folders(), "folder"),
        ProgressBar.size((double) done.bytes()),
        done.elapsed().toMillis() / 1000.0,
        ProgressBar.size(rate(done)),
        kept == 0 ? "" : "; " + ProgressBar.size((double) kept) + " of it was there already",
        done.skipped() == 0 ? "" : "; skipped " + done.skipped());
  }

  private static double rate(Progress done) {
    return done.transferredBytes() * 1e9 / Math.max(1, done.elapsed().toNanos());
  }

  private static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
