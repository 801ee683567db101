package org.hotverbs.driver.soft.shm;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** In a user namespace, Linux shows all users who have no id there under one, that of nobody. */
final class UserIds {
  private static final String USUAL_OVERFLOW = "65534";
  private static final boolean ALL_MAPPED = read("/proc/self/uid_map", "").endsWith(" 4294967295");
  private static final String OVERFLOW = read("/proc/sys/kernel/overflowuid", USUAL_OVERFLOW);

  private UserIds() {}

  static boolean isAmbiguous(int user) {
    return !ALL_MAPPED && OVERFLOW.equals(Integer.toUnsignedString(user));
  }

  private static String read(String path, String otherwise) {
    try (InputStream in = new FileInputStream(path)) {
      return new String(in.readAllBytes(), StandardCharsets.US_ASCII).strip();
    } catch (IOException noProc) {
      return otherwise;
    }
  }
}
