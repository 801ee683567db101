/** The rdma commands. */
@SuppressWarnings("module") // Its friends are built later.
module org.hotverbs.shell {
  requires transitive org.hotverbs.manager;
  requires org.hotverbs.discovery;
  requires org.hotverbs.channel;
  requires org.hotverbs.transfer;
  requires org.hotverbs.metrics;
  requires org.hotverbs.tools;
  requires info.picocli;
  requires com.google.gson;
  requires java.management;
  requires static org.apache.felix.gogo.runtime;
  requires static org.jline;
  requires static org.jspecify;
  requires static osgi.annotation;
  requires static org.osgi.service.component.annotations;

  exports org.hotverbs.shell to
      org.hotverbs.daemon,
      org.hotverbs.settings,
      org.hotverbs.attach;

  opens org.hotverbs.shell to
      info.picocli;
}
