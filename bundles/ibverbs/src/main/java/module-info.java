/** The libibverbs binding: the session that the drivers of verbs devices share. */
module org.hotverbs.ibverbs {
  requires transitive org.hotverbs.core;
  requires org.hotverbs.ffi;
  requires static org.jspecify;
  requires static osgi.annotation;

  exports org.hotverbs.ibverbs;
}
