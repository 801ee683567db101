package org.hotverbs.stress;

import org.hotverbs.rdma.RemoteRegion;

/** A queue pair, its peer, and memory of the peer's that it may use. */
record Link(Site.Pair near, Site.Pair far, RemoteRegion remote) {}
