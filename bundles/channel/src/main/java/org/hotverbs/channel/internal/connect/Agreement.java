package org.hotverbs.channel.internal.connect;

import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.Extensions;
import org.jspecify.annotations.Nullable;

/**
 * What a handshake has settled for one link.
 *
 * @param fallbackCause why this end has passed a NIC over, if it has
 */
record Agreement(
    DeviceLink link,
    int peerLink,
    ControlSocket socket,
    ConnectionParameters peerParameters,
    Extensions peerExtensions,
    Heartbeats.Key heartbeatKey,
    @Nullable String fallbackCause) {}
