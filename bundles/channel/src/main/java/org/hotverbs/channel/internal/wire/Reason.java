package org.hotverbs.channel.internal.wire;

import org.hotverbs.channel.TcpCause;

/** Why a channel is not on a better link. */
public record Reason(TcpCause cause, String text) {}
