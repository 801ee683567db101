/** Libraries, call sites, errno and off-heap memory: the only code that touches JNA. */
module org.hotverbs.ffi {
  requires transitive org.hotverbs.core;
  requires com.sun.jna;
  requires static org.jspecify;
  requires static osgi.annotation;

  exports org.hotverbs.ffi;
}
