/** The rdma commands, for Gogo and the command line. */
module org.hotverbs.shell {
  requires org.hotverbs.manager;
  requires org.hotverbs.discovery;
  requires org.hotverbs.channel;
  requires org.hotverbs.transfer;
  requires org.hotverbs.metrics;
  requires info.picocli;
  requires com.google.gson;
  requires HdrHistogram;
  requires java.management;
  requires static org.apache.felix.gogo.runtime;
  requires static org.apache.felix.gogo.jline;
  requires static org.jline;
  requires static osgi.core;
  requires static org.osgi.service.cm;
  requires static org.jspecify;
  requires static org.osgi.service.component.annotations;

  opens org.hotverbs.shell to
      info.picocli;
}
