package org.hotverbs.driver.libfabric.fi;

import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/** The loaded library. Thread-safe. */
public final class Libfabric {
  public static final String SETTING = "hotverbs.libfabric.library";

  private static final int OLDEST = 1 << 16 | 17;

  /** From this version of the interface on, efa uses the NIC's own reads where it has them. */
  private static final int WANTED = 1 << 16 | 18;

  private static final Map<String, Libfabric> LOADED = new ConcurrentHashMap<>();

  final CallSite freeInfo;
  final CallSite fabric;
  private final SharedLibrary library;
  private final int version;

  private Libfabric(SharedLibrary library) {
    this.library = library;
    freeInfo = library.function("fi_freeinfo");
    fabric = library.function("fi_fabric");
    version = (int) library.function("fi_version").call();
    if (version < OLDEST) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "its version is " + (version >> 16) + "." + (version & 0xffff));
    }
    offers("none"); // The first question starts every provider.
  }

  public static Libfabric load(String file) {
    try {
      return LOADED.computeIfAbsent(
          file, name -> GuestRules.load(() -> new Libfabric(SharedLibrary.load(name))));
    } catch (RdmaException e) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "cannot use "
              + file
              + " ("
              + e.getMessage()
              + "): install libfabric 1.17 or later (libfabric1, or AWS's EFA installer), or set "
              + SETTING,
          e);
    }
  }

  /** Returns its version as {@code Capabilities} has it. */
  public int apiVersion() {
    return (version & ~0xffff) | (version & 0xff) << 8;
  }

  public List<Offer> offers(String provider) {
    long all = ask(provider);
    try {
      List<Offer> offers = new ArrayList<>();
      for (long info = all; info != 0; info = get(info, Abi.INFO__NEXT)) {
        offers.add(Offer.of(info));
      }
      return offers;
    } finally {
      freeInfo.call(all);
    }
  }

  /** Returns the {@code fi_info} of an offer, which the holdings own. */
  long find(Holdings holdings, Offer offer) {
    for (long info = holdings.hold(freeInfo, ask(offer.provider()));
        info != 0;
        info = get(info, Abi.INFO__NEXT)) {
      if (Offer.of(info).equals(offer)) {
        return info;
      }
    }
    throw new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        "libfabric no longer offers it; check it with fi_info: " + offer);
  }

  void check(String call, long result) {
    int error = -(int) result;
    if (error > 0) {
      throw new RdmaException(
          error == Errno.ENOMEM || error == Errno.EMFILE
              ? RdmaException.Kind.EXHAUSTED
              : RdmaException.Kind.FAILED,
          call
              + " failed: "
              + Raw.getString(library.function("fi_strerror").call(error))
              + "; check ulimit -l and -n, and set FI_LOG_LEVEL=warn for the provider's own words");
    }
  }

  private long ask(String provider) {
    long hints = Errno.checkPointer("fi_dupinfo", library.function("fi_dupinfo").create(0, 0, 0));
    try (Scratch name = Scratch.of(provider);
        Scratch result = new Scratch(Long.BYTES)) {
      set(hints, Abi.INFO__CAPS, Abi.FI_MSG);
      set(hints, Abi.INFO__MODE, Abi.FI_CONTEXT | Abi.FI_CONTEXT2);
      set(get(hints, Abi.INFO__TX_ATTR), Abi.TX_ATTR__MSG_ORDER, Abi.FI_ORDER_SAS);
      set(get(hints, Abi.INFO__RX_ATTR), Abi.RX_ATTR__MSG_ORDER, Abi.FI_ORDER_SAS);
      Raw.putInt(get(hints, Abi.INFO__EP_ATTR) + Abi.EP_ATTR__TYPE, Abi.FI_EP_RDM);
      long domain = get(hints, Abi.INFO__DOMAIN_ATTR);
      Raw.putInt(domain + Abi.DOMAIN_ATTR__THREADING, Abi.FI_THREAD_DOMAIN);
      Raw.putInt(domain + Abi.DOMAIN_ATTR__DATA_PROGRESS, Abi.FI_PROGRESS_MANUAL);
      Raw.putInt(
          domain + Abi.DOMAIN_ATTR__MR_MODE,
          Abi.FI_MR_LOCAL
              | Abi.FI_MR_VIRT_ADDR
              | Abi.FI_MR_ALLOCATED
              | Abi.FI_MR_PROV_KEY
              | Abi.FI_MR_ENDPOINT);
      // The library frees it with the hints.
      set(
          get(hints, Abi.INFO__FABRIC_ATTR),
          Abi.FABRIC_ATTR__PROV_NAME,
          SharedLibrary.libc().function("strdup").call(name.address()));
      int found =
          (int)
              library
                  .function("fi_getinfo")
                  .call(Math.min(version, WANTED), 0, 0, 0, hints, result.address());
      if (found == -Abi.FI_ENODATA) {
        return 0;
      }
      check("fi_getinfo", found);
      return get(result.address(), 0);
    } finally {
      freeInfo.call(hints);
    }
  }
}
