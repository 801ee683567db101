/**
 * gRPC over Hotverbs. With this jar on the class path, the system properties {@code
 * hotverbs.grpc.targets} and {@code hotverbs.grpc.ports} move a program's channels and servers. A
 * program that uses Netty's builders passes them through {@link org.hotverbs.grpc.HotverbsGrpc}.
 */
@NullMarked
package org.hotverbs.grpc;

import org.jspecify.annotations.NullMarked;
