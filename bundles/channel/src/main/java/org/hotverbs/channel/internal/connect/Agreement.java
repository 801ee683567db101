package org.hotverbs.channel.internal.connect;

import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.Extensions;

/** What a handshake has settled for one link. */
record Agreement(
    DeviceLink link,
    int peerLink,
    ControlSocket socket,
    ConnectionParameters peerParameters,
    Extensions peerExtensions,
    Heartbeats.Key heartbeatKey) {}
