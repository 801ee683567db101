/** Reliable-connection RoCEv2 in Java over UDP: needs no root, module or NIC. */
module org.hotverbs.driver.soft {
  requires org.hotverbs.core;
  requires org.hotverbs.ffi;
  requires static org.jspecify;
  requires static org.osgi.service.component.annotations;

  provides org.hotverbs.spi.Driver with
      org.hotverbs.driver.soft.SoftDriver;
}
