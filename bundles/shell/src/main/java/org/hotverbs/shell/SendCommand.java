package org.hotverbs.shell;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.Sender;
import org.hotverbs.transfer.TransferOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Sends files and folders. After a failure, the same command carries on where it stopped.")
final class SendCommand extends TransferCommand {
  @Parameters(index = "0", paramLabel = "HOST:PORT", description = "Where the receiver listens.")
  String receiver = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "PATH",
      description = "A file or folder, which arrives under its last name.")
  List<Path> paths = new ArrayList<>();

  @Override
  void run(DeviceManager manager, Output output) throws IOException, InterruptedException {
    TransferOptions.Builder options =
        options(
            () -> {
              throw new IllegalArgumentException(
                  "give the receiver's token with --token or in " + TOKEN_VARIABLE);
            });
    Progress done;
    InetSocketAddress peer = address(receiver);
    try (ProgressBar bar = ProgressBar.on(output)) {
      done =
          Sender.send(manager, peer, paths, options.progress(bar::show).notices(bar::note).build());
    }
    output.result(document(done), () -> output.line(summary("sent", done)));
  }
}
