package org.hotverbs.driver.libfabric.state;

/** A queue of structs, each in it at most once. Its two words name the first and the last. */
public final class Chain {
  private static final int FIRST = 0;
  private static final int LAST = 8;

  /** A struct's link is 0 while it is not in the chain. */
  private static final long END = 1;

  private Chain() {}

  public static boolean isEmpty(long chain) {
    return Words.get(chain, FIRST) == 0;
  }

  public static long last(long chain) {
    return Words.get(chain, LAST);
  }

  public static void append(long chain, int link, long struct) {
    if (Words.get(struct, link) == 0) {
      Words.set(struct, link, END);
      if (isEmpty(chain)) {
        Words.set(chain, FIRST, struct);
      } else {
        Words.set(last(chain), link, struct);
      }
      Words.set(chain, LAST, struct);
    }
  }

  /** Puts a struct that is not in the chain first. */
  public static void prepend(long chain, int link, long struct) {
    if (isEmpty(chain)) {
      append(chain, link, struct);
    } else {
      Words.set(struct, link, Words.get(chain, FIRST));
      Words.set(chain, FIRST, struct);
    }
  }

  /** Takes the first struct out, or returns 0. */
  public static long take(long chain, int link) {
    long first = Words.get(chain, FIRST);
    if (first != 0) {
      long next = Words.get(first, link);
      Words.set(first, link, 0);
      Words.set(chain, FIRST, next == END ? 0 : next);
      Words.set(chain, LAST, next == END ? 0 : last(chain));
    }
    return first;
  }

  public static void remove(long chain, int link, long struct) {
    for (long last = Words.get(struct, link) == 0 ? 0 : last(chain), one = 0; one != last; ) {
      one = take(chain, link);
      if (one != struct) {
        append(chain, link, one);
      }
    }
  }
}
