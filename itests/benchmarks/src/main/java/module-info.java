/** The benchmarks: a runner, and the probes that it starts inside the distribution's Felix. */
module org.hotverbs.benchmarks {
  requires org.hotverbs.manager;
  requires org.hotverbs.channel;
  requires org.hotverbs.ffi;
  requires java.management;
  requires static io.aeron.client;
  requires static io.aeron.driver;
  requires static org.agrona;
  requires static org.jspecify;
  requires static osgi.core;
}
