package org.hotverbs.shell;

import java.util.Arrays;
import java.util.List;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Resource;
import picocli.CommandLine.Command;

@Command(description = "Lists open contexts, queues and regions with their owners.")
final class ResourcesCommand extends RdmaCommand {
  @Override
  void run(DeviceManager manager, Output output) {
    List<Resource> resources = manager.resources();
    output.result(
        resources.stream().map(Documents::resource).toList(),
        () ->
            output.table(
                "DEVICE CONTEXT TYPE NUMBER STATE SIZE OUTSTANDING OWNER",
                resources,
                resource ->
                    Arrays.asList(
                        resource.device(),
                        resource.context(),
                        resource.type(),
                        resource.number(),
                        resource.state(),
                        resource.size(),
                        resource.outstanding(),
                        resource.owner())));
  }
}
