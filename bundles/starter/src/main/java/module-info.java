/** The API, channels, the manager and the drivers that need no vendor software. */
module org.hotverbs.starter {
  requires transitive org.hotverbs.channel;
  requires transitive org.hotverbs.core;
  requires transitive org.hotverbs.manager;

  // Drivers are services, which jlink leaves out unless a module requires them.
  requires org.hotverbs.driver.libfabric;
  requires org.hotverbs.driver.rxe;
  requires org.hotverbs.driver.soft;
  requires org.hotverbs.driver.verbs;

  // Before JDK 22, memory is slower to reach without sun.misc.Unsafe.
  requires jdk.unsupported;
}
