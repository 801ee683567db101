package org.hotverbs.transfer.internal.disk;

import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Converts between a mode's nine bits and Java's permissions. */
public final class Modes {
  static final int OWNER_ALL = 0x1c0;

  // From the highest bit down.
  private static final List<PosixFilePermission> BITS = List.of(PosixFilePermission.values());

  private Modes() {}

  public static int of(Set<PosixFilePermission> permissions) {
    return permissions.stream().mapToInt(Modes::bitOf).sum();
  }

  static Set<PosixFilePermission> permissions(int mode) {
    return BITS.stream()
        .filter(permission -> (mode & bitOf(permission)) != 0)
        .collect(Collectors.toSet());
  }

  private static int bitOf(PosixFilePermission permission) {
    return 1 << (BITS.size() - 1 - BITS.indexOf(permission));
  }
}
