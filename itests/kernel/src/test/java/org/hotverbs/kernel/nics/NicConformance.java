package org.hotverbs.kernel.nics;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Set;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Calls;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.Test;

/** The conformance suite under each profile. */
abstract class NicConformance extends DriverConformance {
  private final Nic nic;
  private DeviceManager started;

  NicConformance(Nic nic) {
    this.nic = nic;
  }

  @Override
  protected DeviceManager startManager() {
    started = nic.start();
    return started;
  }

  @Override
  protected String deviceName() {
    return nic.device(0);
  }

  @Override
  protected String peerDeviceName() {
    return nic.device(1);
  }

  @Test
  void libibverbsIsCalledThroughJavaLangForeign() {
    CallSite site = SharedLibrary.load("libibverbs.so.1").function("ibv_modify_qp");
    assertEquals(Calls.FOREIGN, Calls.inUse());
    assertEquals("ForeignCallSite", site.getClass().getSimpleName());
  }

  @Test
  void theCountersHaveTheNicsOwnNames() {
    assertEquals(Set.of(nic.counters.split(" ", -1)), started.counters(deviceName(), 1).keySet());
  }

  static class ConnectXInGuest extends NicConformance {
    ConnectXInGuest() {
      super(Nic.CONNECTX);
    }
  }

  static class InfiniBandInGuest extends NicConformance {
    InfiniBandInGuest() {
      super(Nic.CONNECTX_INFINIBAND);
    }
  }

  static class IrdmaInGuest extends NicConformance {
    IrdmaInGuest() {
      super(Nic.IRDMA);
    }
  }

  static class BnxtInGuest extends NicConformance {
    BnxtInGuest() {
      super(Nic.BNXT_RE);
    }
  }

  static class ManaInGuest extends NicConformance {
    ManaInGuest() {
      super(Nic.MANA);
    }
  }

  static class HnsInGuest extends NicConformance {
    HnsInGuest() {
      super(Nic.HNS);
    }
  }

  static class ErdmaInGuest extends NicConformance {
    ErdmaInGuest() {
      super(Nic.ERDMA);
    }
  }
}
