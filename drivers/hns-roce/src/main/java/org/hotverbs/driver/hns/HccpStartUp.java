package org.hotverbs.driver.hns;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.driver.hns.HccpRecords.Root;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PciInfo;

/**
 * Starts CANN on an NPU, then HCCP's service there, and opens the NIC. Each step leaves its undoing
 * in the holdings.
 */
final class HccpStartUp {
  private static final int ACL_STARTED_ALREADY = 100_002;
  private static final int MODULE_PCIE = 6;
  private static final int INFO_ID = 9;
  private static final int INTERFACES_BYTES = HccpAbi.MAX_INTERFACES * HccpAbi.InterfaceInfo.BYTES;
  private static final Pattern PCI_ADDRESS =
      Pattern.compile("\\p{XDigit}+:(\\p{XDigit}{2}):(\\p{XDigit}{2})\\.([0-7])");

  private final Cann cann;
  private final Holdings holdings;
  private final long root;

  /** For results. */
  private final long word;

  private HccpStartUp(Cann cann, Holdings holdings, long word) {
    this.cann = cann;
    this.holdings = holdings;
    this.word = word;
    root = holdings.allocate(Root.BYTES);
  }

  /** Returns a new {@link Root}. */
  static long run(Cann cann, Holdings holdings, PciInfo function) {
    CannContext thread = new CannContext(cann.runtime(), 0);
    try (Scratch word = new Scratch(Long.BYTES)) {
      long before = thread.current(word.address());
      try {
        HccpStartUp steps = new HccpStartUp(cann, holdings, word.address());
        int physical = steps.setDevice(steps.find(function), thread);
        steps.startService(physical);
        steps.openNic(physical);
        return steps.root;
      } finally {
        thread.leave(before);
      }
    }
  }

  /** Returns the NPU's number in ACL. */
  private int find(PciInfo function) {
    int started = (int) cann.acl().function("aclInit").call(0);
    Cann.check("aclInit", started == ACL_STARTED_ALREADY ? 0 : started);
    Matcher parts = PCI_ADDRESS.matcher(String.valueOf(function.address()));
    long wanted =
        !parts.matches()
            ? -1
            : Long.parseLong(parts.group(1), 16) << 8
                | Long.parseLong(parts.group(2), 16) << 3
                | Long.parseLong(parts.group(3));
    acl("aclrtGetDeviceCount", word, 0);
    int found = -1;
    for (int id = 0, count = Raw.getInt(word); id < count; id++) {
      Cann.check(
          "rtGetDeviceInfo",
          cann.runtime().function("rtGetDeviceInfo").call(id, MODULE_PCIE, INFO_ID, word));
      if (Raw.getLong(word) == wanted) {
        if (found >= 0) {
          throw unavailable(
              "CANN names NPUs without their PCI domain, and two have this address: leave only one in ASCEND_RT_VISIBLE_DEVICES");
        }
        found = id;
      }
    }
    if (found < 0) {
      throw unavailable(
          "CANN does not list this NPU: check ASCEND_RT_VISIBLE_DEVICES, and that this user may open its /dev/davinci node");
    }
    return found;
  }

  /** Returns the physical id. */
  private int setDevice(int id, CannContext thread) {
    acl("aclrtSetDevice", id, 0);
    holdings.hold(cann.acl().function("aclrtResetDevice"), id);
    long context = thread.current(word);
    holdings.callBeforeClosing(thread.setCurrent, context);
    acl("aclrtCreateStream", word, 0);
    long stream = holdings.hold(cann.acl().function("aclrtDestroyStream"), Raw.getLong(word));
    // A doorbell must not ring for a queue pair that is gone.
    holdings.callBeforeClosing(cann.acl().function("aclrtSynchronizeStream"), stream);
    Raw.putLong(root + Root.LIBRARY, cann.identity());
    Raw.putLong(root + Root.CONTEXT, context);
    Raw.putLong(root + Root.STREAM, stream);

    acl("aclrtGetPhyDevIdByLogicDevId", id, word);
    int physical = Raw.getInt(word);
    Cann.check(
        "drvDeviceGetIndexByPhyId",
        cann.hal().function("drvDeviceGetIndexByPhyId").call(physical, root + Root.HAL_ID));
    return physical;
  }

  private void startService(int physical) {
    if (hasAnotherUser(physical)) {
      throw taken();
    }
    long config = holdings.allocate(HccpAbi.RaInitConfig.BYTES);
    Raw.putInt(config + HccpAbi.RaInitConfig.PHY_ID, physical);
    Raw.putInt(config + HccpAbi.RaInitConfig.NIC_POSITION, HccpAbi.NPU_NIC);
    Raw.putInt(config + HccpAbi.RaInitConfig.HDC_TYPE, HccpAbi.HDC_TYPE);
    CallSite closeService = cann.runtime().function("rtCloseNetService");
    CallSite init = cann.ra().function("RaInit");
    openService();
    int result = Cann.patiently(() -> init.call(config));
    if (result == HccpAbi.STARTED_ALREADY) {
      throw taken(); // The service is the other's, and stays open.
    }
    holdings.hold(closeService, 0);
    Cann.check("RaInit", result);
    holdings.hold(cann.ra().function("RaDeinit"), config);

    cann.control("RaGetInterfaceVersion", physical, HccpAbi.OP_TYPICAL_QP_MODIFY, word);
    if (Raw.getInt(word) < HccpAbi.MIN_MODIFY_VERSION) {
      throw unavailable(
          "the NPU's service cannot connect queue pairs to other RoCE peers: install the Ascend driver and firmware that go with CANN 8.5 or later");
    }
  }

  /**
   * RaInit would tell as well, but only after resetting the lock on the other's control calls. One
   * that has not opened the NIC shows in that the service answers.
   */
  private boolean hasAnotherUser(int physical) {
    try (Scratch all = new Scratch(INTERFACES_BYTES)) {
      return (int) cann.ra().function("RaRdevGetHandle").call(physical, word) == 0
          || listAddresses(physical, all.address()) == 0;
    }
  }

  /** Returns HCCP's result, and leaves the count in the word. */
  private int listAddresses(int physical, long all) {
    CallSite list = cann.ra().function("RaGetIfaddrs");
    try (Scratch which = new Scratch(HccpAbi.RaGetIfattr.BYTES)) {
      Raw.putInt(which.address() + HccpAbi.RaGetIfattr.PHY_ID, physical);
      Raw.putInt(which.address() + HccpAbi.RaGetIfattr.NIC_POSITION, HccpAbi.NPU_NIC);
      return Cann.patiently(
          () -> {
            Raw.putInt(word, HccpAbi.MAX_INTERFACES);
            return list.call(which.address(), all, word);
          });
    }
  }

  private void openService() {
    String parameter = "--hdcType=" + HccpAbi.HDC_TYPE;
    try (Scratch text = Scratch.of(parameter);
        Scratch arguments = new Scratch(HccpAbi.NetServiceOpenArgs.BYTES)) {
      long at = arguments.address();
      Raw.putLong(at + HccpAbi.NetServiceOpenArgs.LIST, at + HccpAbi.NetServiceOpenArgs.TEXT);
      Raw.putLong(at + HccpAbi.NetServiceOpenArgs.COUNT, 1);
      Raw.putLong(at + HccpAbi.NetServiceOpenArgs.TEXT, text.address());
      Raw.putLong(at + HccpAbi.NetServiceOpenArgs.LENGTH, parameter.length());
      Cann.check("rtOpenNetService", cann.runtime().function("rtOpenNetService").call(at));
    }
  }

  private void openNic(int physical) {
    try (Scratch device = new Scratch(HccpAbi.Rdev.BYTES)) {
      chooseAddress(physical, device.address());
      int result = Cann.patiently(() -> initDevice(device.address()));
      if (result == HccpAbi.PORT_DOWN) {
        throw unavailable(
            "the NPU's port is down: run 'hccn_tool -i "
                + physical
                + " -link -g', and check the cable and the switch");
      }
      Cann.check("RaRdevInitV2", result);
    }
    long rdev = Raw.getLong(word);
    holdings.hold(cann.ra().function("RaRdevDeinit"), rdev, HccpAbi.NOTIFY_TYPE);
    Raw.putLong(root + Root.RDEV, rdev);

    // Without it, queue pairs can be made and connected, and only their first post fails.
    cann.control("RaRdevGetSupportLite", rdev, word, 0);
    if (Raw.getInt(word) == 0) {
      throw unavailable(
          "the Ascend driver cannot map the NPU's queues into this host (no lite support): install a newer driver, and in a virtual machine pass the whole NPU through");
    }
  }

  /** Describes the NIC by its first IPv4 address, or else by its first of IPv6. */
  private void chooseAddress(int physical, long device) {
    try (Scratch all = new Scratch(INTERFACES_BYTES)) {
      Cann.check("RaGetIfaddrs", listAddresses(physical, all.address()));
      int count = Math.min(Raw.getInt(word), HccpAbi.MAX_INTERFACES);
      if (count == 0) {
        throw unavailable(
            "the NPU's NIC has no IP address: run 'hccn_tool -i "
                + physical
                + " -ip -s address ADDRESS netmask MASK'");
      }
      long chosen = all.address();
      for (long i = count - 1L; i >= 0; i--) {
        long entry = all.address() + i * HccpAbi.InterfaceInfo.BYTES;
        chosen = Raw.getInt(entry + HccpAbi.InterfaceInfo.FAMILY) == HccpAbi.IPV4 ? entry : chosen;
      }
      int family = Raw.getInt(chosen + HccpAbi.InterfaceInfo.FAMILY);
      long ip = chosen + HccpAbi.InterfaceInfo.IP;
      Raw.putInt(device + HccpAbi.Rdev.PHY_ID, physical);
      Raw.putInt(device + HccpAbi.Rdev.FAMILY, family);
      if (family == HccpAbi.IPV4) {
        Raw.copy(ip, device + HccpAbi.Rdev.LOCAL_IP, Integer.BYTES);
        Raw.putShort(root + Root.GID + 10, 0xffff); // The IPv4-mapped form.
        Raw.copy(ip, root + Root.GID + 12, Integer.BYTES);
      } else {
        Raw.copy(ip, device + HccpAbi.Rdev.LOCAL_IP, GidAddress.BYTES);
        Raw.copy(ip, root + Root.GID, GidAddress.BYTES);
      }
    }
  }

  /** Both structs go by value: the short one in two registers, and the long one as the ABI says. */
  private long initDevice(long device) {
    CallSite init = cann.ra().function("RaRdevInitV2");
    try (Scratch info = new Scratch(2 * Long.BYTES)) {
      long at = info.address();
      Raw.putInt(at + HccpAbi.RdevInitInfo.MODE, HccpAbi.NPU_NIC);
      Raw.putInt(at + HccpAbi.RdevInitInfo.NOTIFY_TYPE, HccpAbi.NOTIFY_TYPE);
      // That thread would take the send completions away from our polls.
      Raw.putByte(at + HccpAbi.RdevInitInfo.DISABLED_LITE_THREAD, 1);
      Raw.putByte(at + HccpAbi.RdevInitInfo.ENABLED_2MB_LITE, 1);
      long first = Raw.getLong(at);
      long second = Raw.getLong(at + Long.BYTES);
      if (System.getProperty("os.arch").equals("aarch64")) {
        try (Scratch copy = new Scratch(HccpAbi.Rdev.BYTES)) { // The callee may change it.
          Raw.copy(device, copy.address(), HccpAbi.Rdev.BYTES);
          return init.call(first, second, copy.address(), word);
        }
      }
      // Three idle arguments use up the registers, so that the struct's words land on the stack.
      return init.call(
          first,
          second,
          word,
          0,
          0,
          0,
          Raw.getLong(device),
          Raw.getLong(device + Long.BYTES),
          Raw.getLong(device + 2 * Long.BYTES));
    }
  }

  private void acl(String function, long a, long b) {
    Cann.check(function, cann.acl().function(function).call(a, b));
  }

  private static RdmaException taken() {
    return unavailable(
        "HCCL, or another user of HCCP in this process, has this NPU's NIC, which cannot be shared: run Hotverbs in a process of its own, or register an AscendControlPlane");
  }

  private static RdmaException unavailable(String causeAndFix) {
    return new RdmaException(RdmaException.Kind.UNAVAILABLE, causeAndFix);
  }
}
