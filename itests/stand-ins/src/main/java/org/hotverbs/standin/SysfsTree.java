package org.hotverbs.standin;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Writes a sysfs tree for a test. */
public record SysfsTree(Path root) {
  public SysfsTree file(String path, String text) throws IOException {
    Files.createDirectories(Objects.requireNonNull(root.resolve(path).getParent()));
    Files.writeString(root.resolve(path), text + "\n");
    return this;
  }

  public SysfsTree pciFunction(String folder, int vendor, int device) throws IOException {
    return file(folder + "/vendor", String.format("0x%04x", vendor))
        .file(folder + "/device", String.format("0x%04x", device));
  }
}
