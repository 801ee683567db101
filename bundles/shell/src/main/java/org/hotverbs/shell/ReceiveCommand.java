package org.hotverbs.shell;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.Receiver;
import org.hotverbs.transfer.TransferOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Receives files and folders, from one sender after another, until it is interrupted.")
final class ReceiveCommand extends TransferCommand {
  private static final System.Logger LOG = System.getLogger(ReceiveCommand.class.getName());
  private static final String OUT_OF_MEMORY = "a transfer failed for lack of memory or threads";

  private static final int TOKEN_BYTES = 16;

  @Option(
      names = "--listen",
      required = true,
      paramLabel = "HOST:PORT",
      description = "Where senders connect. Port 0 takes a free one.")
  String listen = "";

  @Option(names = "--once", description = "End after one transfer, with its status.")
  boolean once;

  @Option(names = "--overwrite", description = "Replace files that differ from the sender's.")
  boolean overwrite;

  @Parameters(
      paramLabel = "DIR",
      description = "The folder, outside of which nothing is written. It is created if missing.")
  Path folder = Path.of("");

  private @Nullable String madeToken;

  @Override
  void run(DeviceManager manager, Output output) throws IOException, InterruptedException {
    InetSocketAddress address = address(listen);
    ProgressBar bar = ProgressBar.on(output);
    TransferOptions options =
        options(this::makeToken)
            .overwrite(overwrite)
            .progress(bar::show)
            .notices(bar::note)
            .build();
    try (Receiver receiver = Receiver.listen(manager, address, folder, options)) {
      if (madeToken != null) {
        output.line("token: " + madeToken);
      }
      String host = receiver.address().getAddress().getHostAddress();
      output.line(
          "listening on "
              + (host.contains(":") ? "[" + host + "]" : host)
              + ":"
              + receiver.address().getPort()
              + (plain ? ", for anybody: the plain protocol has no token" : ""));
      if (once) {
        Progress done = receive(receiver, bar);
        output.result(document(done), () -> output.line(summary("received", done)));
      } else {
        serve(receiver, bar, output);
      }
    }
  }

  private static void serve(Receiver receiver, ProgressBar bar, Output output) {
    Progress all = new Progress(0, 0, 0, 0, 0, 0, Duration.ZERO);
    while (!Thread.currentThread().isInterrupted()) {
      try {
        Progress done = receive(receiver, bar);
        output.line(summary("received", done));
        all =
            new Progress(
                all.files() + done.files(),
                all.folders() + done.folders(),
                all.bytes() + done.bytes(),
                0,
                all.transferredBytes() + done.transferredBytes(),
                0,
                all.elapsed().plus(done.elapsed()));
      } catch (IOException e) {
        output.progress("a transfer failed: " + e.getMessage());
      } catch (RdmaException e) {
        if (e.kind() != RdmaException.Kind.EXHAUSTED) {
          throw e;
        }
        output.progress("a transfer failed: " + e.getMessage());
        Threads.pauseBeforeRetry();
      } catch (OutOfMemoryError e) {
        Threads.warn(LOG, OUT_OF_MEMORY, e);
        Threads.pauseBeforeRetry();
      } catch (InterruptedException stopped) {
        Thread.currentThread().interrupt();
      }
    }
    output.result(document(all), () -> {});
  }

  private static Progress receive(Receiver receiver, ProgressBar bar)
      throws IOException, InterruptedException {
    try (bar) {
      return receiver.receive();
    }
  }

  private String makeToken() {
    byte[] bytes = new byte[TOKEN_BYTES];
    new SecureRandom().nextBytes(bytes);
    madeToken = HexFormat.of().formatHex(bytes);
    return madeToken;
  }
}
