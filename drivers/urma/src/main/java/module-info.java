/** The driver for UnifiedBus devices. */
module org.hotverbs.driver.urma {
  requires org.hotverbs.core;
  requires org.hotverbs.ffi;
  requires static org.jspecify;
  requires static org.osgi.service.component.annotations;

  provides org.hotverbs.spi.Driver with
      org.hotverbs.driver.urma.UrmaDriver;
}
