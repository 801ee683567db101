/** The driver for the kernel's Soft-RoCE devices. */
module org.hotverbs.driver.rxe {
  requires org.hotverbs.core;
  requires org.hotverbs.ibverbs;
  requires static org.osgi.service.component.annotations;

  provides org.hotverbs.spi.Driver with
      org.hotverbs.driver.rxe.RxeDriver;
}
