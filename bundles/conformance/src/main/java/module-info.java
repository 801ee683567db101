/** The tests that every driver must pass. */
module org.hotverbs.conformance {
  requires transitive org.hotverbs.manager;
  requires transitive org.junit.jupiter.api;
  requires transitive org.junit.jupiter.params;
  requires jdk.management;
  requires static org.jspecify;
  requires static org.junit.platform.launcher;
  requires static osgi.annotation;

  exports org.hotverbs.conformance;

  opens org.hotverbs.conformance to
      org.junit.platform.commons;
}
