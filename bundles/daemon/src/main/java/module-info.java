/** Runs commands for the launcher, and for clients on a private socket. */
@SuppressWarnings("module") // Its friend is built later.
module org.hotverbs.daemon {
  requires transitive org.hotverbs.shell;
  requires org.hotverbs.metrics;
  requires com.google.gson;
  requires org.apache.felix.gogo.runtime;
  requires org.apache.felix.gogo.jline;
  requires org.jline;
  requires static osgi.core;
  requires static org.jspecify;
  requires static org.osgi.service.component.annotations;

  exports org.hotverbs.daemon to
      org.hotverbs.attach;
}
