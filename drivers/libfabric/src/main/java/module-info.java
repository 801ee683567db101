/** The driver for EFA and other fabrics of libfabric. */
module org.hotverbs.driver.libfabric {
  requires org.hotverbs.core;
  requires org.hotverbs.ffi;
  requires static org.jspecify;
  requires static org.osgi.service.component.annotations;

  provides org.hotverbs.spi.Driver with
      org.hotverbs.driver.libfabric.LibfabricDriver;
}
