/** Stand-ins for vendor libraries, which only tests use. */
module org.hotverbs.standin {
  requires transitive org.hotverbs.conformance;
  requires transitive org.hotverbs.ffi;
  requires static org.jspecify;
  requires static osgi.annotation;

  exports org.hotverbs.standin;
  exports org.hotverbs.standin.ascend;
  exports org.hotverbs.standin.efa;
  exports org.hotverbs.standin.urma;
}
