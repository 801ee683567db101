package org.hotverbs.driver.urma;

import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/**
 * The layouts that liburma has had under one soname. It has no version call, so symbols tell them
 * apart.
 */
enum Generation {
  V26_06("26.06", "urma_get_rjetty", 496, 188),
  V25_12_B081("25.12.0.B081", "urma_alloc_jfc", 488, 180),
  V25_12("25.12.0", "urma_import_jetty_ex", 368, 0);

  final String release;
  final int deviceAttrBytes;

  /** Where {@code device_attr} has the table of priorities, or 0 if it has none. */
  final int prioritiesAt;

  private final String probe;

  Generation(String release, String probe, int deviceAttrBytes, int prioritiesAt) {
    this.prioritiesAt = prioritiesAt;
    this.release = release;
    this.probe = probe;
    this.deviceAttrBytes = deviceAttrBytes;
  }

  static Generation of(SharedLibrary library) {
    for (Generation generation : values()) {
      if (library.has(generation.probe)) {
        return generation;
      }
    }
    throw new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        !library.has("urma_init")
            ? "it is not liburma: it has no function urma_init"
            : "it is UMDK "
                + (library.has("urma_alloc_token_id") ? "24.12" : "2023 alpha")
                + ", whose layouts are not supported");
  }

  boolean hasLongImportFlag() {
    return this == V25_12_B081;
  }
}
