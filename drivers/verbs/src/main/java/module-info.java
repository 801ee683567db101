/** The driver for any InfiniBand or RoCE device that libibverbs supports. */
module org.hotverbs.driver.verbs {
  requires org.hotverbs.core;
  requires org.hotverbs.ibverbs;
  requires static org.osgi.service.component.annotations;

  provides org.hotverbs.spi.Driver with
      org.hotverbs.driver.verbs.VerbsDriver;
}
