package org.hotverbs.driver.libfabric.state;

/** Memory that requests may name. The provider never sees it. */
public final class Region {
  public static final int KEY = 0;
  public static final int CONTEXT = 8;
  public static final int ADDRESS = 16;
  public static final int LENGTH = 24;
  public static final int RIGHTS = 32;
  public static final int BYTES = 40;

  private Region() {}
}
