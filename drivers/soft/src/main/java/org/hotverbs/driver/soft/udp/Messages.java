package org.hotverbs.driver.soft.udp;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.ffi.Raw;

/** An array of {@code struct mmsghdr}, each with its own address, one buffer and control data. */
public final class Messages {
  private static final int NAME = 0;
  private static final int NAME_LENGTH = 8;
  private static final int VECTOR = 16;
  private static final int VECTOR_LENGTH = 24;
  private static final int CONTROL = 32;
  private static final int CONTROL_LENGTH = 40;
  private static final int RECEIVED_LENGTH = 56;
  private static final int HEADER_BYTES = 64;

  // What a header points to: a sockaddr, a struct iovec and some struct cmsghdr.
  private static final int BUFFER_ADDRESS = 32;
  private static final int BUFFER_LENGTH = 40;
  private static final int OPTIONS = 48;
  private static final int OPTION_LEVEL = 8;
  private static final int OPTION_TYPE = 12;
  private static final int OPTION_VALUE = 16;
  private static final int OPTION_BYTES = 24;
  private static final int MAX_OPTIONS = 3;
  private static final int BODY_BYTES = OPTIONS + MAX_OPTIONS * OPTION_BYTES;

  private final long headers;
  private final long bodies;
  private final int count;

  /** Makes a view of {@link #bytes} of memory, which {@link #initialize} must have been run on. */
  public Messages(long address, int count) {
    headers = address;
    bodies = address + (long) count * HEADER_BYTES;
    this.count = count;
  }

  public static int bytes(int count) {
    return count * (HEADER_BYTES + BODY_BYTES);
  }

  public void initialize() {
    for (int i = 0; i < count; i++) {
      store(header(i), NAME, name(i));
      store(header(i), NAME_LENGTH, Endpoint.SOCKADDR_BYTES);
      store(header(i), VECTOR, name(i) + BUFFER_ADDRESS);
      store(header(i), VECTOR_LENGTH, 1);
      store(header(i), CONTROL, name(i) + OPTIONS);
    }
  }

  public long header(int message) {
    return headers + (long) message * HEADER_BYTES;
  }

  public long name(int message) {
    return bodies + (long) message * BODY_BYTES;
  }

  /** Sets a message's bytes, and clears its options. */
  public void setBuffer(int message, long address, int length) {
    store(name(message), BUFFER_ADDRESS, address);
    store(name(message), BUFFER_LENGTH, length);
    store(header(message), CONTROL_LENGTH, 0);
  }

  public void addOption(int message, int level, int type, int value, int valueBytes) {
    long option =
        name(message)
            + OPTIONS
            + increase(header(message), CONTROL_LENGTH, OPTION_BYTES)
            - OPTION_BYTES;
    Raw.putLong(option, OPTION_VALUE + valueBytes);
    Raw.putInt(option + OPTION_LEVEL, level);
    Raw.putInt(option + OPTION_TYPE, type);
    Raw.putInt(option + OPTION_VALUE, value);
  }

  /** Makes a message one for a connected socket. */
  public void dropName(int message) {
    store(header(message), NAME, 0);
    store(header(message), NAME_LENGTH, 0);
  }

  /** Makes room for one descriptor and no more, so that a peer cannot slip in a second. */
  public void expectDescriptor(int message) {
    store(header(message), CONTROL_LENGTH, OPTION_VALUE + Integer.BYTES);
  }

  public boolean hasOptions(int message) {
    return load(header(message), CONTROL_LENGTH) != 0;
  }

  /** Makes room for a GSO batch's packet size and its traffic class, which come in that order. */
  public void expectOptions(int message) {
    store(header(message), CONTROL_LENGTH, 2 * OPTION_BYTES);
  }

  /** Removes the traffic class from the options that were received, and returns it or 0. */
  public int takeTrafficClass(int message) {
    long others = load(header(message), CONTROL_LENGTH) - OPTION_BYTES;
    long last = name(message) + OPTIONS + others;
    if (others < 0 || Raw.getInt(last + OPTION_LEVEL) == Libc.SOL_UDP) {
      return 0;
    }
    store(header(message), CONTROL_LENGTH, others);
    return Raw.getInt(last + OPTION_VALUE) & 0xff;
  }

  /** Returns the value of the option that was received, or 0. */
  public int receivedOption(int message) {
    return load(header(message), CONTROL_LENGTH) == 0
        ? 0
        : Raw.getInt(name(message) + OPTIONS + OPTION_VALUE);
  }

  public void setReceivedLength(int message, int bytes) {
    Raw.putInt(header(message) + RECEIVED_LENGTH, bytes);
  }

  public int receivedLength(int message) {
    return Raw.getInt(header(message) + RECEIVED_LENGTH);
  }
}
