/** Finds RDMA devices in sysfs, hears of them from the kernel, and describes the host. */
module org.hotverbs.discovery {
  requires transitive org.hotverbs.core;
  requires org.hotverbs.ffi;
  requires static com.github.oshi.common;
  requires static org.jspecify;
  requires static osgi.annotation;

  exports org.hotverbs.discovery;
}
