/** Starts Felix with the bundles of the distribution. */
module org.hotverbs.runtime {
  requires org.apache.felix.framework;
  requires static org.jspecify;

  uses org.osgi.framework.launch.FrameworkFactory;
}
