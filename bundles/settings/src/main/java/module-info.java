/** Applies the distribution's settings files, and checks its deployed bundles. */
module org.hotverbs.settings {
  requires org.hotverbs.shell;
  requires org.hotverbs.metrics;
  requires org.apache.felix.fileinstall;
  requires static osgi.core;
  requires static org.osgi.service.cm;
  requires static org.jspecify;
  requires static org.osgi.service.component.annotations;
}
