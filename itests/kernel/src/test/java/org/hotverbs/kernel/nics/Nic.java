package org.hotverbs.kernel.nics;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.driver.hns.HnsRoceDriver;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.standin.SysfsTree;

/**
 * The shim's profiles, and how each NIC shows in sysfs. Counters are a few of those in the named
 * file of Linux's {@code drivers/infiniband/hw}.
 */
enum Nic {
  // mlx5/counters.c, basic_q_cnts and those after it
  CONNECTX(
      "mlx5_", 0x15b3, 0x101d, "rx_write_requests out_of_buffer out_of_sequence rnr_nak_retry_err"),
  CONNECTX_INFINIBAND("mlx5_", 0x15b3, 0x101b, CONNECTX.counters),
  // irdma/verbs.c, irdma_hw_stat_descs
  IRDMA("irdma", 0x8086, 0x1592, "ip4InDiscards ip4InTruncatedPkts ip4OutNoRoutes"),
  IRDMA_WITH_SRQ("irdma", 0x8086, 0x1592, IRDMA.counters),
  // bnxt_re/hw_counters.c, bnxt_re_stat_name
  BNXT_RE("bnxt_re", 0x14e4, 0x1750, "to_retransmits max_retry_exceeded rnr_naks_rcvd"),
  // mana/counters.c, mana_ib_port_stats_desc
  MANA("mana_", 0x1414, 0x00ba, "requester_timeout requester_oos_nak responder_rnr_nak"),
  // hns/hns_roce_main.c, the table of HNS_ROCE_HW_CNT
  HNS("hns_", 0x19e5, 0xa222, "rx_rc_pkt rx_uc_pkt rx_ud_pkt"),
  // Its counters are not modelled.
  ERDMA("erdma_", 0x1ded, 0x107f, "hw_tx_packets_cnt");

  private final String prefix;
  private final int vendor;
  private final int part;
  final String counters;

  Nic(String prefix, int vendor, int part, String counters) {
    this.prefix = prefix;
    this.vendor = vendor;
    this.part = part;
    this.counters = counters;
  }

  /** Names what {@code rxe0} or {@code rxe1} is shown as. */
  String device(int unit) {
    return prefix + unit;
  }

  /** Starts a manager that sees two such NICs and no other device. One may run at a time. */
  DeviceManager start() {
    Shim.use(name());
    try {
      SysfsTree tree = new SysfsTree(Files.createTempDirectory("sysfs"));
      describe(tree, 0);
      describe(tree, 1);
      return DeviceManager.open(
          Settings.of(
              Map.of(
                  Settings.SYSFS, tree.root().toString(),
                  // Under emulation a pause can outlast the default.
                  Settings.MAX_PAUSE_MILLIS, "10000",
                  Settings.RESCAN_MILLIS, "86400000",
                  Settings.SOFTWARE_DEVICES, "")),
          List.of(this == HNS ? new HnsRoceDriver() : new VerbsDriver()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void describe(SysfsTree tree, int unit) throws IOException {
    String device = "class/infiniband/" + device(unit);
    String port = device + "/ports/1/";
    String guid = Files.readString(Path.of("/sys/class/infiniband/rxe" + unit, "node_guid"));
    tree.file("class/infiniband_verbs/uverbs" + unit + "/ibdev", device(unit))
        .file(device + "/node_guid", guid.strip())
        .file(device + "/node_type", "1: CA")
        .pciFunction(device + "/device", vendor, part)
        .file(port + "state", "4: ACTIVE")
        .file(port + "phys_state", "5: LinkUp");
    for (String counter : counters.split(" ", -1)) {
      tree.file(port + "hw_counters/" + counter, "0");
    }
    if (this == CONNECTX_INFINIBAND) {
      tree.file(port + "link_layer", "InfiniBand")
          .file(port + "lid", Integer.toString(11 + unit))
          .file(port + "gids/0", "fe80:0000:0000:0000:0000:0000:0000:000" + (unit + 1))
          .file(port + "gid_attrs/types/0", "IB/RoCE v1");
    } else {
      tree.file(port + "link_layer", "Ethernet")
          .file(port + "lid", this == IRDMA ? "0x1" : "0x0")
          .file(port + "gids/1", "0000:0000:0000:0000:0000:ffff:0a4d:000" + (unit + 1))
          .file(port + "gid_attrs/types/1", "RoCE v2")
          .file(port + "gid_attrs/ndevs/1", "lab" + unit);
    }
  }
}
