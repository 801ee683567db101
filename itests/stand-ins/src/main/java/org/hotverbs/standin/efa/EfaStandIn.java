package org.hotverbs.standin.efa;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.hotverbs.conformance.Tier;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.standin.CSources;
import org.hotverbs.standin.SysfsTree;

/**
 * An EFA device under libfabric's own provider, with the sysfs tree and the device file that go
 * with it.
 */
public final class EfaStandIn {
  public static final String DEVICE = "efa_0";

  private static final String FUNCTION = "devices/pci0000:00/0000:00:06.0";
  private static final String FOLDER = "class/infiniband/" + DEVICE;

  private final Path root;
  private final Path library;

  public EfaStandIn(Path root) throws IOException {
    Tier.require(
        "EFA stand-in", Files.exists(Path.of("/usr/include/infiniband/efadv.h")), "libibverbs-dev");
    this.root = root;
    library = new CSources(EfaStandIn.class, "efa.c").library("libefa-stand-in.so", "efa.c");
    new SysfsTree(root.resolve("dev")).file("infiniband/uverbs0", "");
    new SysfsTree(sysfs())
        .pciFunction(FUNCTION, 0x1d0f, 0xefa1)
        .file("bus/pci/drivers/efa/bind", "")
        .file("class/infiniband_verbs/abi_version", "6")
        .file("class/infiniband_verbs/uverbs0/ibdev", DEVICE)
        .file(FOLDER + "/node_type", "7: unspecified")
        .file(FOLDER + "/ports/1/state", "4: ACTIVE")
        .file(FOLDER + "/ports/1/link_layer", "Unknown")
        .file(FOLDER + "/ports/1/rate", "100 Gb/sec (4X EDR)")
        .file(FOLDER + "/ports/1/gids/0", "fe80:0000:0000:0000:0000:0000:0000:efa0");
    Files.createSymbolicLink(sysfs().resolve(FOLDER + "/device"), sysfs().resolve(FUNCTION));
    Files.createSymbolicLink(
        sysfs().resolve(FUNCTION + "/driver"), sysfs().resolve("bus/pci/drivers/efa"));
  }

  /** Returns the manager's settings. */
  public Map<String, String> settings() {
    return Map.of(
        "hotverbs.sysfs", sysfs().toString(), "hotverbs.dev", root.resolve("dev").toString());
  }

  /** Returns what another process needs. Without reads it is like the oldest cards. */
  public Map<String, String> environment(boolean reads) {
    Map<String, String> variables =
        new HashMap<>(
            Map.of(
                "LD_PRELOAD",
                library.toString(),
                "EFA_STANDIN_SYSFS",
                sysfs().toString(),
                "SYSFS_PATH",
                sysfs().toString(),
                "FI_PROVIDER",
                "efa",
                "FI_EFA_USE_DATA_PATH_DIRECT",
                "0",
                "FI_EFA_USE_HUGE_PAGE",
                "0"));
    if (reads) {
      variables.putAll(Map.of("EFA_STANDIN_READS", "1", "FI_EFA_USE_DEVICE_RDMA", "1"));
    }
    return variables;
  }

  /** Puts it under this JVM, which must not have loaded libfabric yet. */
  public void plugIn(boolean reads) {
    environment(reads)
        .forEach(
            (variable, value) -> {
              try (Scratch name = Scratch.of(variable);
                  Scratch text = Scratch.of(value)) {
                SharedLibrary.libc().function("setenv").call(name.address(), text.address(), 1);
              }
            });
    SharedLibrary.loadGlobally(library.toString());
  }

  /** Returns how many of this JVM's packets have passed an earlier one. */
  public long overtaken() {
    return SharedLibrary.load(library.toString()).function("standin_overtaken").call();
  }

  /** Has no packet answered from now on, as behind a security group. */
  public void block() throws IOException {
    Files.createFile(sysfs().resolve("blocked"));
  }

  private Path sysfs() {
    return root.resolve("sys");
  }
}
