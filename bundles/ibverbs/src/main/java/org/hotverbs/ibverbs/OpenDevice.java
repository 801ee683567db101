package org.hotverbs.ibverbs;

import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ibverbs.Records.Root;
import org.hotverbs.ibverbs.abi.IbvContext;
import org.hotverbs.ibverbs.abi.IbvDevice;
import org.hotverbs.ibverbs.abi.IbvDeviceAttr;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;

/** A session's view of an open device. The state itself is off-heap, owned by the holdings. */
final class OpenDevice {
  private static final System.Logger LOG = System.getLogger(OpenDevice.class.getName());

  final Libibverbs verbs;
  final Holdings holdings;
  final long root;
  final long context;
  final QueuePairNumbers numbers = new QueuePairNumbers();

  // The provider's own functions, which verbs.h calls from inline code.
  final CallSite postSend;
  final CallSite postRecv;
  final CallSite postSrqRecv;
  final CallSite pollCq;
  final CallSite reqNotifyCq;

  private final Set<String> warnings = new HashSet<>();

  private OpenDevice(Libibverbs verbs, Holdings holdings, long root) {
    this.verbs = verbs;
    this.holdings = holdings;
    this.root = root;
    context = Raw.getLong(root + Root.IBV_CONTEXT);
    postSend = CallSite.at(Raw.getLong(context + IbvContext.OPS__POST_SEND));
    postRecv = CallSite.at(Raw.getLong(context + IbvContext.OPS__POST_RECV));
    postSrqRecv = CallSite.at(Raw.getLong(context + IbvContext.OPS__POST_SRQ_RECV));
    pollCq = CallSite.at(Raw.getLong(context + IbvContext.OPS__POLL_CQ));
    reqNotifyCq = CallSite.at(Raw.getLong(context + IbvContext.OPS__REQ_NOTIFY_CQ));
  }

  static OpenDevice open(Libibverbs verbs, DeviceInfo info, Quirks quirks) {
    Holdings holdings = Holdings.create();
    try {
      long context = holdings.hold(verbs.closeDevice, DeviceFinder.open(verbs, info, quirks));
      long root = holdings.allocate(Root.ATTRIBUTES + IbvDeviceAttr.SIZEOF);
      Raw.putLong(root + Root.MAGIC, Root.MAGIC_VALUE);
      Raw.putLong(root + Root.GUID, DeviceFinder.guidOf(info));
      Raw.putLong(root + Root.IBV_CONTEXT, context);
      OpenDevice device = new OpenDevice(verbs, holdings, root);
      Limits.measure(device);
      holdings.watch(device.eventDescriptor());
      return device;
    } catch (RuntimeException | Error e) {
      holdings.close();
      throw e;
    }
  }

  /** Adopts what {@link #toBytes()} described, trusting no address before it has been checked. */
  static OpenDevice adopt(Libibverbs verbs, ByteBuffer payload, long guid) {
    if (payload.remaining() != 2 * Long.BYTES) {
      throw damaged("length", payload.remaining());
    }
    Holdings holdings = Holdings.find(payload.getLong());
    long root = payload.getLong();
    if (!holdings.isAllocated(root) || Raw.getLong(root + Root.MAGIC) != Root.MAGIC_VALUE) {
      throw damaged("root", root);
    }
    long owner = Raw.getLong(root + Root.GUID);
    if (owner != guid && owner != 0 && guid != 0) {
      throw damaged("guid", owner);
    }
    return new OpenDevice(verbs, holdings, root);
  }

  byte[] toBytes() {
    return ByteBuffer.allocate(2 * Long.BYTES).putLong(holdings.id()).putLong(root).array();
  }

  /** Returns the oldest version that describes the records, so that a swap back stays possible. */
  int snapshotVersion() {
    return Raw.getByte(root + Root.NEEDS_VERSION_2) == 0 ? 1 : 2;
  }

  void leaveVersion1() {
    Raw.putByte(root + Root.NEEDS_VERSION_2, 1);
  }

  int eventDescriptor() {
    return Raw.getInt(context + IbvContext.ASYNC_FD);
  }

  /** Returns an {@code int} field of the device's {@link IbvDeviceAttr}. */
  int attribute(int offset) {
    return Raw.getInt(root + Root.ATTRIBUTES + offset);
  }

  /** Destroys a held object; does nothing for 0, so that half-made records can be torn down. */
  void destroy(String call, CallSite destructor, long object) {
    int result = holdings.release(destructor, object);
    if (Math.abs(result) == Errno.EIO) {
      warnOnce(
          "the device is gone, and libibverbs does not free its queues; start the program with "
              + Libibverbs.DESTROY_AFTER_REMOVAL
              + "=1 in its environment");
    }
    Libibverbs.checkUnlessGone(call, result);
  }

  /** Logs what would otherwise be repeated for every queue. Only the control path calls it. */
  void warnOnce(String message) {
    if (warnings.add(message)) {
      String name = Raw.getString(Raw.getLong(context + IbvContext.DEVICE) + IbvDevice.NAME);
      LOG.log(Level.WARNING, name + ": " + message);
    }
  }

  private static RdmaException damaged(String field, long value) {
    return new RdmaException(
        RdmaException.Kind.FAILED,
        "the snapshot does not describe this device: " + field + "=0x" + Long.toHexString(value));
  }
}
