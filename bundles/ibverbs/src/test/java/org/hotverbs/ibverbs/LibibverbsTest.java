package org.hotverbs.ibverbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LibibverbsTest {
  @ParameterizedTest
  @ValueSource(strings = {"libibverbs-absent.so.1", "libc.so.6"})
  void aMissingOrUnfitLibraryNamesThePackages(String file) {
    RdmaException failure = assertThrows(RdmaException.class, () -> Libibverbs.load(file));
    assertEquals(RdmaException.Kind.UNAVAILABLE, failure.kind());
    for (String part : List.of("libibverbs1", "ibverbs-providers", "libibverbs (RPM)", file)) {
      assertTrue(failure.getMessage().contains(part), failure.getMessage());
    }
  }

  @Test
  void aMissingLibrdmacmNamesItsPackage() {
    RdmaException missing =
        assertThrows(RdmaException.class, () -> Librdmacm.load("librdmacm.so.0"));
    assertEquals(RdmaException.Kind.UNAVAILABLE, missing.kind());
    assertTrue(missing.getMessage().contains("install librdmacm1"), missing.getMessage());
  }
}
