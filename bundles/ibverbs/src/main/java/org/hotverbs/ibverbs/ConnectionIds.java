package org.hotverbs.ibverbs;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.Records.Root;
import org.hotverbs.ibverbs.abi.Cma;
import org.hotverbs.ibverbs.abi.IbvContext;
import org.hotverbs.ibverbs.abi.IbvDevice;
import org.hotverbs.ibverbs.abi.IbvQp;
import org.hotverbs.ibverbs.abi.RdmaCmId;
import org.hotverbs.ibverbs.abi.RdmaConnParam;
import org.hotverbs.ibverbs.abi.RdmaEventChannel;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.ConnectionControl;
import org.hotverbs.spi.ConnectionSink;

/**
 * RDMA CM for one device. A handle is the {@code rdma_cm_id} itself, with its domain as its
 * context. The library is told only a queue pair's number, so that queue pairs stay on the
 * session's own {@code ibv_context}.
 */
final class ConnectionIds implements ConnectionControl {
  /** For each of the kernel's look-ups. The caller's deadline is the manager's business. */
  static final int RESOLVE_MILLIS = 5000;

  private final OpenDevice device;
  private final Librdmacm cm;

  ConnectionIds(OpenDevice device, Librdmacm cm) {
    this.device = device;
    this.cm = cm;
  }

  @Override
  public long listen(long context, InetSocketAddress local, int backlog) {
    long id = create(context);
    try (Scratch address = SocketAddresses.toC(local.getAddress(), local.getPort())) {
      synchronized (cm.contexts) {
        check(
            "rdma_bind_addr",
            cm.bindAddr.system(id, address.address(), 0),
            "choose an address of the device's interface, and a free port: address=" + local);
        cm.contexts.note(Raw.getLong(id + RdmaCmId.VERBS));
      }
      // A wildcard ties the id to no port, so each request is checked instead.
      if (!local.getAddress().isAnyLocalAddress() && !isOnItsPort(device, id)) {
        throw new IllegalArgumentException(
            "the address is not one of this context's port; open the context on deviceFor(address): address="
                + local);
      }
      check("rdma_listen", cm.listen.system(id, backlog, 0), "address=" + local);
      return id;
    } catch (RuntimeException e) {
      destroy(id);
      throw e;
    }
  }

  @Override
  public long resolve(long context, InetSocketAddress peer, ConnectOptions options) {
    // On InfiniBand the GID is no IP address, and the kernel picks the IPoIB interface.
    boolean roce = Port.query(device, Domains.port(context)).ethernet();
    InetAddress source = roce ? sourceFor(context, peer.getAddress()) : peer.getAddress();
    long id = create(context);
    try (Scratch from = SocketAddresses.toC(source, 0);
        Scratch to = SocketAddresses.toC(peer.getAddress(), peer.getPort());
        Scratch trafficClass = new Scratch(1)) {
      if (options.trafficClass() != 0) {
        Raw.putByte(trafficClass.address(), options.trafficClass());
        Errno.check(
            "rdma_set_option",
            cm.setOption.system(
                id, Cma.OPTION_ID, Cma.OPTION_ID_TOS, trafficClass.address(), 1, 0));
      }
      check(
          "rdma_resolve_addr",
          cm.resolveAddr.system(id, roce ? from.address() : 0, to.address(), RESOLVE_MILLIS, 0, 0),
          "check that the port is up and has a route: peer=" + peer);
      return id;
    } catch (RuntimeException e) {
      destroy(id);
      throw e;
    }
  }

  @Override
  public void request(long id, long queuePair, byte[] privateData, ConnectOptions options) {
    ReadDepths depths =
        new ReadDepths(
            options.readDepth().orElse(Limits.readsStarted(device)), Limits.readsServed(device));
    offer("rdma_connect", cm.connect, id, queuePair, privateData, options, depths);
  }

  @Override
  public void establish(long id, long queuePair, ConnectOptions options) {
    Transitions.connectAsTold(device, cm, id, queuePair, options);
    Errno.check("rdma_establish", cm.establish.system(id, 0, 0));
  }

  @Override
  public void accept(long id, long queuePair, byte[] privateData, ConnectOptions options) {
    offer(
        "rdma_accept",
        cm.accept,
        id,
        queuePair,
        privateData,
        options,
        Transitions.connectAsTold(device, cm, id, queuePair, options));
  }

  @Override
  public void reject(long id, byte[] privateData) {
    try (Scratch data = new Scratch(privateData.length)) {
      Raw.putBytes(data.address(), privateData);
      Errno.check("rdma_reject", cm.reject.system(id, data.address(), privateData.length));
    }
  }

  @Override
  public void destroy(long id) {
    if (Raw.getLong(id + RdmaCmId.VERBS) != 0) {
      cm.disconnect.call(id); // Fails, harmlessly, unless it is connected.
    }
    synchronized (cm.contexts) {
      device.holdings.release(cm.destroyId, id);
    }
  }

  @Override
  public InetSocketAddress localAddress(long id) {
    return SocketAddresses.fromC(id + RdmaCmId.ROUTE__ADDR__SRC_ADDR);
  }

  @Override
  public InetSocketAddress peerAddress(long id) {
    return SocketAddresses.fromC(id + RdmaCmId.ROUTE__ADDR__DST_ADDR);
  }

  @Override
  public void drainEvents(ConnectionSink sink, Runnable wakeup) {
    ConnectionEvents.drain(device, cm, channel(), sink, wakeup);
  }

  /** Says whether the kernel has tied an id to the device and port of its domain. */
  static boolean isOnItsPort(OpenDevice device, long id) {
    long context = Raw.getLong(id + RdmaCmId.VERBS);
    return context != 0
        && nodeOf(context).equals(nodeOf(device.context))
        && Byte.toUnsignedInt(Raw.getByte(id + RdmaCmId.PORT_NUM))
            == Domains.port(Raw.getLong(id + RdmaCmId.CONTEXT));
  }

  private static String nodeOf(long context) {
    return Raw.getString(Raw.getLong(context + IbvContext.DEVICE) + IbvDevice.DEV_NAME);
  }

  private static InetAddress sourceFor(long domain, InetAddress peer) {
    GidAddress own = Domains.address(domain);
    if (own.isIpv4() == (peer instanceof Inet6Address)) {
      throw new IllegalArgumentException(
          "one end has an IPv4 address and the other has not; open the context on an address of the peer's family: source="
              + own
              + " peer="
              + peer.getHostAddress());
    }
    return SocketAddresses.host(
        own.toBytes(), peer instanceof Inet6Address scoped ? scoped.getScopeId() : 0);
  }

  private long create(long domain) {
    try (Scratch result = new Scratch(Long.BYTES)) {
      Errno.check(
          "rdma_create_id",
          cm.createId.system(channel(), result.address(), domain, Cma.PS_TCP, 0, 0));
      return device.holdings.hold(cm.destroyId, Raw.getLong(result.address()));
    }
  }

  private long channel() {
    long channel = Raw.getLong(device.root + Root.CM_CHANNEL);
    if (channel == 0) {
      channel = cm.createEventChannel.create(0, 0, 0);
      if (channel < 0) {
        throw Errno.failure(
            "rdma_create_event_channel",
            (int) channel,
            "RDMA CM needs /dev/infiniband/rdma_cm: run modprobe rdma_ucm, and pass that node into a container");
      }
      device.holdings.hold(cm.destroyEventChannel, channel);
      device.holdings.watch(Raw.getInt(channel + RdmaEventChannel.FD));
      Raw.putLong(device.root + Root.CM_CHANNEL, channel);
    }
    return channel;
  }

  private static void offer(
      String call,
      CallSite function,
      long id,
      long pair,
      byte[] privateData,
      ConnectOptions options,
      ReadDepths depths) {
    try (Scratch scratch = new Scratch(RdmaConnParam.SIZEOF + privateData.length)) {
      long param = scratch.address();
      Raw.putBytes(param + RdmaConnParam.SIZEOF, privateData);
      Raw.putLong(param + RdmaConnParam.PRIVATE_DATA, param + RdmaConnParam.SIZEOF);
      Raw.putByte(param + RdmaConnParam.PRIVATE_DATA_LEN, privateData.length);
      Raw.putByte(param + RdmaConnParam.RESPONDER_RESOURCES, depths.served());
      Raw.putByte(param + RdmaConnParam.INITIATOR_DEPTH, depths.started());
      Raw.putByte(param + RdmaConnParam.FLOW_CONTROL, 1);
      Raw.putByte(param + RdmaConnParam.RETRY_COUNT, options.retries());
      Raw.putByte(param + RdmaConnParam.RNR_RETRY_COUNT, options.rnrRetries());
      Raw.putByte(
          param + RdmaConnParam.SRQ, Raw.getLong(QueuePairs.qp(pair) + IbvQp.SRQ) == 0 ? 0 : 1);
      Raw.putInt(param + RdmaConnParam.QP_NUM, QueuePairs.wireNumber(pair));
      Errno.check(call, function.system(id, param, 0));
    }
  }

  private static void check(String call, int result, String advice) {
    if (result < 0) {
      throw Errno.failure(call, result, advice);
    }
  }
}
