package org.hotverbs.driver.libfabric.fi;

import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import org.hotverbs.driver.libfabric.state.Chain;
import org.hotverbs.driver.libfabric.state.Root;
import org.hotverbs.driver.libfabric.state.Slot;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Buffers;

/** Opens a device's one endpoint. Each step leaves its undoing in the holdings. */
public final class Opening {
  private static final int SEND_SLOTS = 48;
  private static final int RECEIVE_SLOTS = 32;
  private static final int SLOT_BYTES = Slot.BYTES + Endpoint.MESSAGE_BYTES;

  private final Libfabric library;
  private final Holdings holdings;
  private final long root;
  private final long attributes;
  private final long result;

  private Opening(Libfabric library, Holdings holdings, long scratch) {
    this.library = library;
    this.holdings = holdings;
    root = holdings.allocate(Root.BYTES);
    attributes = scratch;
    result = scratch + Abi.ROOM_BYTES;
  }

  /** Returns a new {@link Root}. */
  public static long run(Libfabric library, Holdings holdings, Offer offer) {
    try (Scratch scratch = new Scratch(2 * Abi.ROOM_BYTES)) {
      Opening steps = new Opening(library, holdings, scratch.address());
      steps.open(library.find(holdings, offer));
      return steps.root;
    }
  }

  private void open(long info) {
    long limits = get(info, Abi.INFO__EP_ATTR);
    if (Long.compareUnsigned(get(limits, Abi.EP_ATTR__MAX_MSG_SIZE), Endpoint.MESSAGE_BYTES) < 0) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "the provider's messages are shorter than "
              + Endpoint.MESSAGE_BYTES
              + " bytes; choose another");
    }
    set(root, Root.PROTOCOL, Raw.getInt(limits + Abi.EP_ATTR__PROTOCOL));
    set(root, Root.ADDRESS_FORMAT, Raw.getInt(info + Abi.INFO__ADDR_FORMAT));
    set(
        root,
        Root.INJECT_BYTES,
        Math.min(
            Endpoint.MAX_INJECT_BYTES,
            get(get(info, Abi.INFO__TX_ATTR), Abi.TX_ATTR__INJECT_SIZE)));

    long fabric =
        hold("fi_fabric", library.fabric.call(get(info, Abi.INFO__FABRIC_ATTR), result, 0));
    set(root, Root.FABRIC, fabric);
    set(root, Root.EVENTS, hold("fi_eq_open", make(fabric, Abi.OPS_FABRIC__EQ_OPEN, blank())));
    long domain = hold("fi_domain", make(fabric, Abi.OPS_FABRIC__DOMAIN, info));
    Raw.putInt(blank() + Abi.AV_ATTR__TYPE, Abi.FI_AV_TABLE);
    set(
        root,
        Root.ADDRESSES,
        hold("fi_av_open", make(domain, Abi.OPS_DOMAIN__AV_OPEN, attributes)));
    openCompletions(domain);

    int mode = Raw.getInt(get(info, Abi.INFO__DOMAIN_ATTR) + Abi.DOMAIN_ATTR__MR_MODE);
    boolean registers = (mode & Abi.FI_MR_LOCAL) != 0;
    boolean forEndpoint = (mode & Abi.FI_MR_ENDPOINT) != 0;
    long slots = makeSlots();
    // A registration outlives the endpoint that uses it, unless it is a part of that endpoint.
    if (registers && !forEndpoint) {
      register(domain, slots, 0);
    }
    long endpoint = openEndpoint(domain, info);
    if (registers && forEndpoint) {
      register(domain, slots, endpoint);
    }
  }

  /** Not every provider can wake a sleeper: efa only from 2.5 on. */
  private void openCompletions(long domain) {
    Raw.putInt(blank() + Abi.CQ_ATTR__FORMAT, Abi.FI_CQ_FORMAT_MSG);
    Raw.putInt(attributes + Abi.CQ_ATTR__WAIT_OBJ, Abi.FI_WAIT_FD);
    boolean wakes = make(domain, Abi.OPS_DOMAIN__CQ_OPEN, attributes) == 0;
    Raw.putInt(attributes + Abi.CQ_ATTR__WAIT_OBJ, Abi.FI_WAIT_NONE);
    long queue = hold("fi_cq_open", wakes ? 0 : make(domain, Abi.OPS_DOMAIN__CQ_OPEN, attributes));
    set(root, Root.COMPLETIONS, queue);
    set(
        root,
        Root.DESCRIPTOR,
        wakes && control(queue, Abi.FI_GETWAIT, result) == 0 ? Raw.getInt(result) : -1);
  }

  private long openEndpoint(long domain, long info) {
    long endpoint = hold("fi_endpoint", make(domain, Abi.OPS_DOMAIN__ENDPOINT, info));
    set(root, Root.ENDPOINT, endpoint);
    library.check("fi_ep_bind", bind(endpoint, get(root, Root.ADDRESSES), 0));
    library.check(
        "fi_ep_bind", bind(endpoint, get(root, Root.COMPLETIONS), Abi.FI_SEND | Abi.FI_RECV));
    // With none, efa aborts the process at an error that belongs to no request. Others may refuse
    // it.
    bind(endpoint, get(root, Root.EVENTS), 0);
    library.check("fi_enable", control(endpoint, Abi.FI_ENABLE, 0));
    set(root, Root.NAME_BYTES, Root.PAIRS - Root.NAME);
    library.check(
        "fi_getname",
        Abi.function(endpoint, Abi.FID_EP__CM, Abi.OPS_CM__GETNAME)
            .call(endpoint, root + Root.NAME, root + Root.NAME_BYTES));
    return endpoint;
  }

  /** They share no page, since a provider may hide registered pages from a child process. */
  private long makeSlots() {
    int page = Buffers.pageBytes();
    long first =
        (holdings.allocate((SEND_SLOTS + RECEIVE_SLOTS) * SLOT_BYTES + 2 * page) + page - 1)
            & -page;
    for (int i = 0; i < SEND_SLOTS + RECEIVE_SLOTS; i++) {
      Chain.append(
          root + (i < SEND_SLOTS ? Root.FREE_SLOTS : Root.UNPOSTED_SLOTS),
          Slot.NEXT,
          first + (long) i * SLOT_BYTES);
    }
    set(root, Root.FREE_COUNT, SEND_SLOTS);
    set(root, Root.FIRST_SLOT, first);
    set(root, Root.LAST_SLOT, Chain.last(root + Root.UNPOSTED_SLOTS));
    return first;
  }

  private void register(long domain, long slots, long endpoint) {
    long vector = result + Long.BYTES;
    set(vector, 0, slots);
    set(vector, Long.BYTES, (long) (SEND_SLOTS + RECEIVE_SLOTS) * SLOT_BYTES);
    set(blank(), Abi.MR_ATTR__MR_IOV, vector);
    set(attributes, Abi.MR_ATTR__IOV_COUNT, 1);
    set(attributes, Abi.MR_ATTR__ACCESS, Abi.FI_SEND | Abi.FI_RECV);
    long region =
        hold(
            "fi_mr_reg",
            Abi.function(domain, Abi.FID_DOMAIN__MR, Abi.OPS_MR__REGATTR)
                .call(domain, attributes, 0, result));
    if (endpoint != 0) {
      library.check("fi_mr_bind", bind(region, endpoint, 0));
      library.check("fi_mr_enable", control(region, Abi.FI_ENABLE, 0));
    }
    set(root, Root.REGISTRATION, get(region, Abi.FID_MR__MEM_DESC));
  }

  private long blank() {
    Raw.clear(attributes, Abi.ROOM_BYTES);
    return attributes;
  }

  /** A fabric and a domain have their tables in the same place. */
  private int make(long parent, int entry, long description) {
    return (int)
        Abi.function(parent, Abi.FID_DOMAIN__OPS, entry).call(parent, description, result, 0);
  }

  private long hold(String call, long outcome) {
    library.check(call, outcome);
    long object = get(result, 0);
    return holdings.hold(Abi.function(object, Abi.FID__OPS, Abi.OPS__CLOSE), object);
  }

  private static int bind(long object, long other, long flags) {
    return (int) Abi.function(object, Abi.FID__OPS, Abi.OPS__BIND).call(object, other, flags);
  }

  private static int control(long object, int command, long argument) {
    return (int)
        Abi.function(object, Abi.FID__OPS, Abi.OPS__CONTROL).call(object, command, argument);
  }
}
