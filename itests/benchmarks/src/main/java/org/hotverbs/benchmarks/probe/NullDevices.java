package org.hotverbs.benchmarks.probe;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaDevice;

/** Makes the stand-in's devices appear in the sysfs tree that the manager was started on. */
record NullDevices(DeviceManager manager, Path root) {
  /** Returns the first so many devices. */
  List<RdmaDevice> plugIn(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      String device = "class/infiniband/null" + i;
      write(device + "/node_guid", String.format("0000:0000:0000:%04x", i + 1));
      write(device + "/ports/1/state", "4: ACTIVE");
      write(device + "/ports/1/link_layer", "InfiniBand");
      write(
          device + "/ports/1/gids/0",
          String.format("fe80:0000:0000:0000:0000:0000:0000:%04x", i + 1));
      write("class/infiniband_verbs/uverbs" + i + "/ibdev", "null" + i);
      write("infiniband/uverbs" + i, "");
    }
    manager.rescan();
    return IntStream.range(0, count).mapToObj(i -> manager.device("null" + i)).toList();
  }

  private void write(String file, String text) throws IOException {
    Path path = root.resolve(file);
    Files.createDirectories(Objects.requireNonNull(path.getParent()));
    Files.writeString(path, text + "\n");
  }
}
