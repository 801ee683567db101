/** The benchmarks: a runner, and the probes that it starts inside the distribution's Felix. */
module org.hotverbs.benchmarks {
  requires org.hotverbs.manager;
  requires org.hotverbs.channel;
  requires org.hotverbs.ffi;
  requires java.management;
  requires static io.aeron.client;
  requires static io.aeron.driver;
  requires static io.grpc;
  requires static io.grpc.netty;
  requires static io.grpc.stub;
  requires static io.netty.buffer;
  requires static io.netty.common;
  requires static io.netty.transport.classes.epoll;
  requires static org.agrona;
  requires static org.hotverbs.grpc;
  requires static org.hotverbs.netty;
  requires static org.jspecify;
  requires static osgi.core;
}
