package org.hotverbs.shell;

import java.util.List;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;

/** A command that changes one device, and then shows it. */
abstract class DeviceChange extends RdmaCommand {
  abstract String device();

  abstract void change(DeviceManager manager);

  @Override
  final void run(DeviceManager manager, Output output) {
    change(manager);
    DeviceStatus status = manager.status(device());
    output.result(
        Documents.device(manager, status, List.of()),
        () -> DevicesCommand.summarize(List.of(status), output));
  }
}
