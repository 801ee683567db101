/** Finds the JVMs that run Hotverbs, and runs commands inside them. */
module org.hotverbs.attach {
  requires org.hotverbs.daemon;
  requires java.instrument;
  requires jdk.attach;
  requires org.apache.felix.gogo.runtime;
  requires org.apache.felix.gogo.jline;
  requires org.jline;
  requires static org.jspecify;
}
