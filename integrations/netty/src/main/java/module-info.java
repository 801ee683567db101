/** A transport for Netty 4.1 and 4.2. */
module org.hotverbs.netty {
  requires transitive io.netty.transport;
  requires transitive org.hotverbs.core;
  requires io.netty.buffer;
  requires io.netty.common;
  requires transitive org.hotverbs.channel;
  requires static org.jspecify;
  requires static osgi.annotation;
  requires static org.osgi.service.component.annotations;

  exports org.hotverbs.netty;
}
