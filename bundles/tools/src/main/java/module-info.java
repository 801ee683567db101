/** The traffic and measurements behind the commands. */
@SuppressWarnings("module") // The shell is built later.
module org.hotverbs.tools {
  requires transitive org.hotverbs.manager;
  requires transitive org.hotverbs.channel;
  requires org.hotverbs.discovery;
  requires HdrHistogram;
  requires java.management;
  requires static org.jspecify;
  requires static osgi.annotation;

  exports org.hotverbs.tools.bench to
      org.hotverbs.shell;
  exports org.hotverbs.tools.conformance to
      org.hotverbs.shell;
  exports org.hotverbs.tools.pingpong to
      org.hotverbs.shell;
  exports org.hotverbs.tools.soak to
      org.hotverbs.shell;
}
