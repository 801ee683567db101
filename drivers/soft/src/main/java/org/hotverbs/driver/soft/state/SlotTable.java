package org.hotverbs.driver.soft.state;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.rdma.RdmaException;

/** Numbers objects. Slots are handed out in rotation, so that a number is not soon reused. */
public final class SlotTable {
  private final DeviceState state;
  private final int cursor;
  private final int size;
  private final String what;

  public SlotTable(DeviceState state, int rootField, int size, String what) {
    this.state = state;
    this.cursor = rootField;
    this.size = size;
    this.what = what;
  }

  /** Returns an empty slot, which stays empty until it is {@link #set}. */
  public int findFree() {
    for (int tried = 0; tried < size; tried++) {
      int slot = (int) increase(state.root(), cursor, 1) & (size - 1);
      if (get(slot) == 0) {
        return slot;
      }
    }
    throw new RdmaException(
        RdmaException.Kind.EXHAUSTED,
        "the device has no room for more " + what + "; close some or add a device: limit=" + size);
  }

  /** Returns the object in the slot that the number's low bits name, or 0. */
  public long get(int number) {
    return load(state.root(), field(number));
  }

  public void set(int number, long object) {
    store(state.root(), field(number), object);
  }

  private int field(int number) {
    return cursor + (1 + (number & (size - 1))) * Long.BYTES;
  }
}
